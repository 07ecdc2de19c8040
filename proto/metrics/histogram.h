/* Counts durations in fixed buckets, from 10 microseconds to 5 minutes. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    /* The last has no bound. Nodes send each other buckets by number, so bounds never change. */
    BUCKET_COUNT = 23
};

extern const uint64_t bucket_bounds_ns[BUCKET_COUNT - 1];

struct histogram {
    uint64_t buckets[BUCKET_COUNT]; /* Each duration is in the first whose bound it is within. */
    double sum_s;
};

/* Counts `count` things that each took this long. */
void histogram_add(struct histogram *histogram, uint64_t duration_ns, uint64_t count);

/* 0 if the clock went back, or the times are of two hosts that disagree. */
static inline uint64_t elapsed_ns(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? to_ns - from_ns : 0;
}
