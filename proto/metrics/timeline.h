/* When a stream's positions committed. A zeroed one is empty.
 *
 * Its size is bounded by joining old marks, so an old position may be given a time that is too
 * early, by a small share of its age. */
#pragma once

#include <stdint.h>

#include "proto/base/fifo.h"

enum {
    TIMELINE_MARKS_MAX = 1024
};

struct time_mark {
    uint64_t end;
    uint64_t at_ns;
};

struct timeline {
    FIFO(struct time_mark) marks;
};

void timeline_release(struct timeline *timeline);

/* The positions below `end` that it does not have yet committed at this time. */
void timeline_note(struct timeline *timeline, uint64_t end, uint64_t at_ns);

/* 0 if the position is later than all that it has. */
uint64_t timeline_find(const struct timeline *timeline, uint64_t position);

/* Nothing below `position` will be asked for. */
void timeline_forget(struct timeline *timeline, uint64_t position);
