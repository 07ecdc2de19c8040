/* What tells values apart where they serve as an event's id or as a group's key. */
#pragma once

#include "proto/event/event.h"

struct identity {
    uint64_t low;
    uint64_t high;
};

/* A 128-bit hash, alike for values that a filter calls equal, such as 30 and 3.0e1. Logs rely on
 * its never changing. False unless the event has a number, a string or a boolean at `path`. */
bool identity_find(const struct event *event, struct bytes path, struct identity *identity);
