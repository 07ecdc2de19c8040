/* Events that wait for room in an outbox. A reader cannot pause inside a piece of its input, so
 * this holds the rest of that piece's events, and no more is read until it is empty. */
#pragma once

#include "client/core/outbox.h"

/* A zeroed one is empty. */
struct backlog {
    struct buffer entries; /* Each is a flag, a sized names table if that is set, and an event. */
    size_t taken;          /* Of those bytes. */
    struct buffer last_names;
    struct names names; /* Of the next event to be taken. */
};

void backlog_release(struct backlog *backlog);

static inline bool backlog_is_empty(const struct backlog *backlog)
{
    return backlog->entries.size == 0;
}

/* Passes the event on, or else keeps a copy. */
MUST_USE enum status backlog_add(struct backlog *backlog, struct outbox *outbox,
                                 const struct event *event, struct error *error);

/* Passes on as many as there is room for. */
MUST_USE enum status backlog_drain(struct backlog *backlog, struct outbox *outbox,
                                   struct error *error);
