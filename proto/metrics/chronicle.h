/* When a stream's positions committed. A zeroed one is empty.
 *
 * Its size is bounded by joining old marks, so an old position may be given a time that is too
 * early, by up to an eighth of its age. */
#pragma once

#include <stdint.h>

#include "proto/base/fifo.h"

enum {
    CHRONICLE_MARKS_MAX = 1024
};

struct time_mark {
    uint64_t end;
    uint64_t at_ns;
};

struct chronicle {
    FIFO(struct time_mark) marks;
};

void chronicle_release(struct chronicle *chronicle);

/* The positions below `end` that it does not have yet committed at this time. */
void chronicle_note(struct chronicle *chronicle, uint64_t end, uint64_t at_ns);

/* 0 if the position is later than all that it has. */
uint64_t chronicle_find(const struct chronicle *chronicle, uint64_t position);

/* Nothing below `position` will be asked for. */
void chronicle_forget(struct chronicle *chronicle, uint64_t position);
