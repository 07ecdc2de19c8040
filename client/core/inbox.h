/* The deliveries that have come for a subscriber, and its place in them. They hold the sequencer's
 * credit until they are read, which bounds them. It outlasts its links. */
#pragma once

#include "client/core/session.h"
#include "proto/base/fifo.h"
#include "proto/event/event.h"
#include "proto/match/run.h"

struct delivery {
    struct slice run;
    uint64_t first;
    uint64_t end;
    size_t cost;
    bool is_gap;
};

struct inbox {
    struct link *link;
    bool is_shared; /* A group's: its deliveries have no order, and end with their link. */

    FIFO(struct delivery) deliveries;
    size_t stale;    /* This many of them came on earlier links. */
    bool is_reading; /* The first of them. */
    struct run_reader reader;
    struct names names;
    uint64_t names_serial;

    uint64_t position; /* Every match below this has been read, or handled by the group. */
    uint64_t received; /* The same, of those that have come. */
    uint64_t until;
};

/* Borrowed until the next call on the inbox. */
struct arrival {
    struct event event;
    uint64_t position; /* After STATUS_GAP, where the gap begins... */
    uint64_t gap_end;  /* ...and ends. */
    struct bytes ids;  /* As in a run's group. */
};

/* Takes deliveries from a link that has been adopted. */
void inbox_connect(struct inbox *inbox, struct link *link);

/* Forgets the link, which the caller closes. */
void inbox_disconnect(struct inbox *inbox);

MUST_USE enum status inbox_receive(struct inbox *inbox, const struct message *message,
                                   struct error *error);

/* Drops what has not been read. */
void inbox_clear(struct inbox *inbox);

/* Accepts a zeroed struct. */
void inbox_release(struct inbox *inbox);

/* Whether inbox_next may have something other than STATUS_TIMEOUT to say. */
bool inbox_has_news(const struct inbox *inbox);

/* STATUS_TIMEOUT, with no message, if nothing has come. `error` must not be NULL. */
MUST_USE enum status inbox_next(struct inbox *inbox, struct arrival *arrival, struct error *error);
