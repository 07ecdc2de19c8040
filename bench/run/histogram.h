/* Counts of durations, in buckets that are under 1% wide. Any threads may add to it at once. A
 * zeroed one is empty. */
#pragma once

#include <stdatomic.h>

#include "bench/run/load.h"

enum {
    HISTOGRAM_STEP_BITS = 7, /* So each doubling has 128 buckets. */
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS
};

struct histogram {
    _Atomic uint64_t most_ns;
    _Atomic uint64_t counts[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t duration_ns);

/* Empties it, and describes what it held. That is added to `total`, unless this is NULL. */
struct latency histogram_take(struct histogram *histogram, struct histogram *total);
