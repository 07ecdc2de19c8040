/* A subscriber, as its broker sees it: a series of changes to its filters. When the first commits,
 * the subscriber is placed on the sequencer, from which it gets its events. */
#pragma once

#include "broker/change.h"
#include "broker/state.h"

struct subscriber {
    struct stream *stream;
    struct link *link;
    uint64_t id;
    uint64_t from;       /* POSITION_NEVER stands for now, until the first change closes. */
    uint64_t changed_at; /* The position at which its latest change closed. */
    bool is_placed;
    struct change change;
};

MUST_USE enum status subscriber_accept(struct broker *broker, struct link *link,
                                       const Wire__OpenSubscriber *open, struct error *error);

/* Each takes one of a subscriber's records. A lost one may be appended again. */
void subscriber_commit(struct stream *stream, const struct record *record);
void subscriber_lose(struct stream *stream, const struct record *record,
                     const struct error *reason);

void subscriber_return_credit(struct stream *stream, const struct held_credit *credit);

/* Tells it why, and ends it. */
void subscriber_close(struct subscriber *subscriber, const struct error *reason);

/* Frees them all, and tells them unless `reason` is NULL. It logs nothing. */
void subscribers_end(struct stream *stream, const struct error *reason);
