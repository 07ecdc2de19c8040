/* Checks encoded events from outside, after which event.h can read them with no checks. */
#pragma once

#include "proto/base/limits.h"
#include "proto/event/event.h"

/* Checks the event at the start of `*events`, reads it into `event`, and moves past it.
 * STATUS_INVALID if it is malformed or has text that is not UTF-8; STATUS_LIMIT past a limit. */
MUST_USE enum status event_validate(struct bytes *events, const struct names *names,
                                    const struct limits *limits, struct event *event,
                                    struct error *error);

/* The refusals, for readers that stop before they have a whole event. Each gives STATUS_LIMIT. */
enum status event_refuse_size(const struct limits *limits, struct error *error);
enum status event_refuse_attributes(const struct limits *limits, struct error *error);
enum status event_refuse_depth(const struct limits *limits, struct error *error);

/* Whether a valid event is too small to pass any of the limits. An attribute takes at least two
 * bytes, and a level of nesting five. */
static inline bool event_is_far_within(const struct event *event, const struct limits *limits)
{
    size_t size = event->members.size;
    return size / 2 <= limits->event_attributes && size / 5 < limits->event_depth &&
           MAX(size + event->payload.size, event->names->encoded.size) <= limits->event_bytes;
}
