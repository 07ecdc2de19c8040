/* Decides from a stream's reports whether its cubes are to be cut again: when one matcher has had
 * clearly more than its share of events, or the samples that they were cut from are out of date.
 *
 * A load that no cut can even out must not keep the matchers loading filters, so each cut that
 * does not help doubles the wait for the next. */
#pragma once

#include "proto/cubes/cubes.h"
#include "proto/wire/wire.h"

#define BALANCE_UNEVEN 1.2 /* The busiest, over the mean. */

/* A zeroed struct has heard nothing. */
struct balance {
    uint64_t events[OWNERS_MAX]; /* Since they were last judged. */
    size_t count;
    uint64_t wait_ms;
    uint64_t due_ms;
};

/* True if it is to be cut now. */
bool balance_judge(struct balance *balance, const Wire__Report *report, uint64_t now_ms);
