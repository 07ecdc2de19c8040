/* The built-in workloads: ranges, skewed, ticker, rules, longtail and sparse. */
#pragma once

#include "bench/workload/workload.h"

struct recipe {
    const char *name; /* Also "none": no filters, and one event with no attributes. */
    uint64_t filters;
    uint64_t events; /* They do not depend on the number of filters. */
    uint64_t seed;
    double spread; /* Of `skewed`: the standard deviation, as a share of the domain. 0 is 0.15. */
};

#define RECIPE_DEFAULT ((struct recipe){.filters = 100000, .events = 20000, .seed = 1})

/* Fills a zeroed workload, which is to be released whatever the result. */
MUST_USE enum status workload_generate(struct workload *workload, const struct recipe *recipe,
                                       struct error *error);
