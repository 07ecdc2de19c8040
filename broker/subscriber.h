/* A subscriber, as its broker keeps it. It outlasts its links: a named one until it is deleted, and
 * any other for client-timeout. It is *born* when its first change commits, and only then can it be
 * placed on the sequencer. */
#pragma once

#include "broker/locator.h"

/* The first event from `position` on, as of the last scrape. */
struct known_lag {
    uint64_t position;
    struct location next;
    bool is_exact;
};

struct subscriber {
    struct stream *stream;
    uint64_t id;
    struct name name;
    bool is_group;
    struct name key;

    /* The ledger. */
    bool is_logged;
    uint64_t token;      /* Of the process that has it, or 0. A group's means nothing. */
    uint64_t last_token; /* The same, unless that is 0. */
    struct name set;
    uint64_t
        start; /* Where its first filters hold from. POSITION_NEVER is now, until it is born. */
    uint64_t born_at;
    uint64_t cursor;
    uint64_t change_number;
    uint64_t changed_at; /* The position at which that change closed. */
    uint64_t next_id;

    /* The door. */
    bool is_closing;
    uint64_t door_token;
    uint64_t superseded_token;
    uint64_t settled_at;  /* The end of its last record, other than of its cursor. */
    uint64_t reported;    /* Its cursor, as it has said... */
    uint64_t appended;    /* ...and as the log has it. */
    uint64_t place_token; /* 0 unless it is to be on a sequencer... */
    uint64_t place_from;
    uint64_t seat; /* ...and the feed that it was given to, or 0. */
    uint64_t standby_ms;
    struct roster holders;
    struct holder *changer; /* The one that is to give it its filters. */
    uint64_t digest;
    uint64_t digest_number; /* The change that the digest is as of. */
    uint64_t absent_ms;
    struct known_lag lag;

    struct roster_place absent_place;
    struct roster_place moved_place;
    struct roster_place standby_place;
};

/* It has no holder. Any other of its name must be closing. */
struct subscriber *subscriber_new(struct stream *stream, uint64_t id,
                                  const Wire__Subscriber *facts);

/* It must have no holder. */
void subscriber_free(struct subscriber *subscriber);

/* NULL if there is none, or it is closing. */
struct subscriber *subscriber_find(const struct stream *stream, struct bytes name);

static inline bool subscriber_is_named(const struct subscriber *subscriber)
{
    return subscriber->name.text[0] != '\0';
}

static inline bool subscriber_is_in_set(const struct subscriber *subscriber)
{
    return subscriber->set.text[0] != '\0';
}

/* Appends one of its records. `body` may be NULL. */
void subscriber_append(struct subscriber *subscriber, enum record_kind kind,
                       const ProtobufCMessage *body);

/* Each tells its holders why they end. The second gives it to a process, or to nobody. */
void subscriber_close(struct subscriber *subscriber, const struct error *reason);
void subscriber_hand_over(struct subscriber *subscriber, const Wire__Take *take,
                          const struct error *reason);

/* Its last holder has gone, for good or perhaps not. */
void subscriber_leave(struct subscriber *subscriber, bool for_good);

/* Of its live filters. */
uint64_t subscriber_digest(struct subscriber *subscriber);

void subscriber_evict(struct stream *stream, const Wire__Evict *evict);

/* Takes one of a subscriber's records that could not be written. It may be appended again.
 * `reason` is as for a waiter. */
void subscriber_lose(struct stream *stream, const struct record *record,
                     const struct error *reason);

/* Goes on from the ledger, as the door opens. */
void subscribers_revive(struct stream *stream);

/* Closes the unnamed ones that have been away too long. */
void subscribers_expire(struct stream *stream);

/* Tells them all, and leaves them as the ledger has them. */
void subscribers_dismiss(struct stream *stream, const struct error *reason);

/* None has a holder. */
void subscribers_free(struct stream *stream);
