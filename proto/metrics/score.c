#include "proto/metrics/score.h"

static size_t without_last_zeros(const uint64_t *counts, size_t count)
{
    while (count > 0 && counts[count - 1] == 0) {
        count--;
    }
    return count;
}

Wire__Score score_to_wire(struct score *score)
{
    return *WIRE(Score, score, .n_counts = without_last_zeros(score->counts, SCORE_COUNT),
                 .counts = score->counts,
                 .n_buckets = without_last_zeros(score->latency.buckets, BUCKET_COUNT),
                 .buckets = score->latency.buckets, .sum_s = score->latency.sum_s);
}

void score_add(const Wire__Score *score, uint64_t counts[SCORE_COUNT], struct histogram *latency)
{
    for (size_t i = 0; i < MIN(score->n_counts, (size_t)SCORE_COUNT); i++) {
        counts[i] += score->counts[i];
    }
    for (size_t i = 0; i < MIN(score->n_buckets, (size_t)BUCKET_COUNT); i++) {
        latency->buckets[i] += score->buckets[i];
    }
    latency->sum_s += score->sum_s;
}
