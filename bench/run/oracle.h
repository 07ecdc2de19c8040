/* What each subscriber is owed. load.h has oracle_new. */
#pragma once

#include "bench/run/load.h"
#include "proto/base/random.h"

struct match {
    uint32_t event;
    uint32_t digest; /* The sum of digest_of for the filters that it matches. */
};

/* One subscriber's part of one pass over the events. */
struct share {
    size_t first_filter;
    size_t filter_count;
    ARRAY(struct match) matches; /* By rising event. */
};

/* With fewer filters than subscribers, several have the same. */
const struct share *oracle_share(const struct oracle *oracle, size_t subscriber);

/* `filter` counts from the subscriber's first. */
static inline uint32_t digest_of(uint64_t filter)
{
    return (uint32_t)random_mix(filter + 1);
}
