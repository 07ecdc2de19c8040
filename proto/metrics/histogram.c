#include "proto/metrics/histogram.h"

#define US(count) (UINT64_C(1000) * (count))
#define MS(count) (1000 * US(count))

const uint64_t bucket_bounds_ns[BUCKET_COUNT - 1] = {
    US(10),   US(25),   US(50),    US(100),   US(250),   US(500),   MS(1),   US(2500),
    MS(5),    MS(10),   MS(25),    MS(50),    MS(100),   MS(250),   MS(500), MS(1000),
    MS(2500), MS(5000), MS(10000), MS(30000), MS(60000), MS(300000)};

void histogram_add(struct histogram *histogram, uint64_t duration_ns, uint64_t count)
{
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT - 1 && duration_ns > bucket_bounds_ns[bucket]) {
        bucket++;
    }
    histogram->buckets[bucket] += count;
    histogram->sum_s += (double)duration_ns * 1e-9 * (double)count;
}
