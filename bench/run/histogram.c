#include "bench/run/histogram.h"

#include "proto/base/must.h"

static size_t bucket_of(uint64_t duration_ns)
{
    int shift = MAX(63 - __builtin_clzll(duration_ns | 1) - HISTOGRAM_STEP_BITS, 0);
    return ((size_t)shift << HISTOGRAM_STEP_BITS) + (size_t)(duration_ns >> shift);
}

static uint64_t top_of(size_t bucket)
{
    size_t shift = MAX(bucket >> HISTOGRAM_STEP_BITS, 1) - 1;
    return ((uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS) + 1) << shift) - 1;
}

static void raise_most(struct histogram *histogram, uint64_t duration_ns)
{
    uint64_t most_ns = histogram->most_ns;
    while (duration_ns > most_ns &&
           !atomic_compare_exchange_weak(&histogram->most_ns, &most_ns, duration_ns)) {
    }
}

void histogram_add(struct histogram *histogram, uint64_t duration_ns)
{
    histogram->counts[bucket_of(duration_ns)]++;
    raise_most(histogram, duration_ns);
}

static double quantile_us(const uint64_t *counts, uint64_t samples, uint64_t thousandths,
                          uint64_t most_ns)
{
    uint64_t rank = (samples * thousandths + 999) / 1000;
    size_t bucket = 0;
    for (uint64_t seen = counts[0]; seen < rank; seen += counts[bucket]) {
        bucket++;
    }
    return 1e-3 * (double)MIN(top_of(bucket), most_ns);
}

struct latency histogram_take(struct histogram *histogram, struct histogram *total)
{
    uint64_t *counts = must_allocate(HISTOGRAM_BUCKETS * sizeof *counts);
    uint64_t samples = 0;
    uint64_t floor_ns = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (histogram->counts[i] > 0) {
            samples += counts[i] = atomic_exchange(&histogram->counts[i], 0);
            floor_ns = i == 0 ? 0 : top_of(i - 1) + 1;
        }
    }
    /* A thread may have counted its sample, and not yet raised the most. */
    uint64_t most_ns = atomic_exchange(&histogram->most_ns, 0);
    most_ns = MAX(most_ns, floor_ns);
    if (total != NULL) {
        for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
            if (counts[i] > 0) {
                total->counts[i] += counts[i];
            }
        }
        raise_most(total, most_ns);
    }
    struct latency latency = {samples,
                              quantile_us(counts, samples, 500, most_ns),
                              quantile_us(counts, samples, 900, most_ns),
                              quantile_us(counts, samples, 990, most_ns),
                              quantile_us(counts, samples, 999, most_ns),
                              1e-3 * (double)most_ns};
    free(counts);
    return latency;
}
