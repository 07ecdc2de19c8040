/* The deliveries that have come for a subscriber, and its place in them. They hold the sequencer's
 * credit until they are read, which bounds them. */
#pragma once

#include "client/core/session.h"
#include "proto/base/fifo.h"
#include "proto/event/event.h"
#include "proto/match/run.h"

struct delivery {
    struct slice run;
    uint64_t end;
    size_t cost;
    bool is_gap;
};

struct inbox {
    struct watcher watcher;
    struct link *link;
    struct error failure; /* Final, once the deliveries are read. */

    FIFO(struct delivery) deliveries;
    bool is_reading; /* The first of them. */
    struct run_reader reader;
    struct names names;
    uint64_t names_serial;

    uint64_t position; /* Every match below this has been read. */
    uint64_t received; /* The same, of those that have come. */
    uint64_t until;
};

/* Borrowed until the next call on the inbox. */
struct arrival {
    struct event event;
    uint64_t position;
    struct bytes ids; /* As in a run's group. */
};

/* Attaches to the sequencer as the broker has said. Any failure shows in `failure`. */
void inbox_attach(struct inbox *inbox, const struct session *session, const Wire__Changed *placed,
                  bool until_end, struct watcher watcher);

/* Accepts a zeroed struct. */
void inbox_release(struct inbox *inbox);

/* Whether inbox_next may have something other than STATUS_TIMEOUT to say. */
bool inbox_has_news(const struct inbox *inbox);

/* STATUS_TIMEOUT, with no message, if nothing has come. `error` must not be NULL. */
MUST_USE enum status inbox_next(struct inbox *inbox, struct arrival *arrival, struct error *error);

/* Ends it, unless it has failed already. */
void inbox_fail(struct inbox *inbox, const struct error *reason);

/* Ends it at once, for a failure after which the events that have come would leave a hole. */
void inbox_abandon(struct inbox *inbox, const struct error *reason);
