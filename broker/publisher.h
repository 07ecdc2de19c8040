/* A publisher, as its broker sees it. It outlasts its links, so that a batch which is sent again is
 * known by its number, and stored once. */
#pragma once

#include "broker/waiter.h"

/* A batch that has yet to commit. */
struct arrival {
    size_t cost;
    uint32_t events;
    uint64_t received_ns;
};

struct publisher {
    struct stream *stream;
    uint64_t id;
    uint64_t token;
    struct name id_attribute;

    /* The ledger. */
    bool is_logged;
    uint64_t sequence; /* Of its last batch. */
    uint64_t stored;

    /* The door. */
    bool is_closing;
    uint64_t received; /* The sequence of its last batch. */
    struct link *link;
    struct waiter opening;
    FIFO(struct arrival) arrivals; /* The last batches that came on this link. */
    size_t owed_credit;
    uint64_t absent_ms; /* Since when it has had no link. */
    struct roster_place unacknowledged_place;
    struct roster_place throttled_place;
    struct roster_place absent_place;
};

/* It has no link. */
struct publisher *publisher_new(struct stream *stream, uint64_t id, const Wire__Publisher *facts);
void publisher_free(struct publisher *publisher);

MUST_USE enum status publisher_accept(struct broker *broker, struct link *link,
                                      const Wire__OpenPublisher *open, struct error *error);

/* The ledger has taken its next batch. */
void publisher_note_commit(struct publisher *publisher);

/* Takes one of a publisher's records that could not be written. It may be appended again. */
void publisher_lose(struct stream *stream, const struct record *record, const struct error *reason);

/* Answers those whose batches have committed since the last call. */
void publishers_acknowledge(struct stream *stream);

/* Returns held credit, if the pass has caught up enough. */
void publishers_unthrottle(struct stream *stream);

/* Closes those that have been away too long. */
void publishers_expire(struct stream *stream);

/* Tells them all, and leaves them as the ledger has them. */
void publishers_dismiss(struct stream *stream, const struct error *reason);

/* None has a link. */
void publishers_free(struct stream *stream);
