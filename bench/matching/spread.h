/* How a workload falls on a number of matchers, and three ways to deal it out in this process. */
#pragma once

#include "bench/workload/workload.h"
#include "proto/cubes/cubes.h"

struct portion {
    uint64_t filters;
    uint64_t events;
    double seconds; /* Of CPU. */
};

struct spread {
    uint32_t width;
    uint64_t matches; /* Pairs of an event and a filter. */
    struct portion portions[OWNERS_MAX];
};

enum scheme {
    SCHEME_HPARTITION,
    SCHEME_COPY, /* Every matcher has every filter, and they take the events in turn. */
    SCHEME_HASH, /* A filter's hash picks its matcher, and every matcher gets every event. */
    SCHEME_COUNT
};

/* Builds each matcher's index in turn, and times it on its part of one pass over the events. */
struct spread spread_in_process(const struct workload *workload, enum scheme scheme,
                                uint32_t width);
