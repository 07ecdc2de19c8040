/* Publishers that calls borrow. A new one costs a record and a sync of the stream's log, so one
 * that has nothing in flight is kept for a moment, for the next call to the same stream. */
#pragma once

#include <ev.h>

#include "client/core/outbox.h"

/* The first two fields must be set, and the rest zeroed. */
struct publishers {
    struct ev_loop *loop;
    struct session *session;

    struct roster idle;
};

struct tally {
    uint64_t acknowledged;
    uint64_t repeats; /* Of those. */
};

struct publisher {
    struct outbox outbox;

    struct publishers *publishers;
    struct tally before; /* It was lent. */
    struct roster_place place;
    ev_timer idleness;
};

/* `id` is "" for none. Any failure shows in the outbox. */
struct publisher *publishers_lend(struct publishers *publishers, const char *stream, const char *id,
                                  struct watcher watcher);

/* These two accept NULL. The tally is of this loan. */
struct tally publisher_tally(const struct publisher *publisher);
void publishers_take_back(struct publisher *publisher);

void publishers_release(struct publishers *publishers);
