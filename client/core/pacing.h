/* Timers and pauses for a core that knows the time only during a step. */
#pragma once

#include "proto/base/random.h"
#include "proto/link/links.h"

/* One step's time, and the earliest at which something has asked for another. */
struct turn {
    uint64_t now_ms;
    uint64_t due_ms;
};

/* A deadline of 0 is not yet set, and is set to `span_ms` from now. */
static inline bool has_passed(uint64_t *deadline_ms, uint64_t span_ms, struct turn *turn)
{
    if (*deadline_ms == 0) {
        *deadline_ms = turn->now_ms + MIN(span_ms, DEADLINE_NEVER - turn->now_ms);
    }
    if (turn->now_ms < *deadline_ms) {
        turn->due_ms = MIN(turn->due_ms, *deadline_ms);
    }
    return turn->now_ms >= *deadline_ms;
}

enum {
    BACKOFF_MS_MAX = 100
};

/* No pause, and then about 2, 4, 8... ms. `*level_ms` begins at 0. */
static inline uint64_t backoff_next(uint64_t *level_ms, struct random *random)
{
    uint64_t most_ms = *level_ms;
    *level_ms = most_ms == 0 ? 2 : MIN(2 * most_ms, (uint64_t)BACKOFF_MS_MAX);
    return most_ms - random_below(random, most_ms / 2 + 1);
}
