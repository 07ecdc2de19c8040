/* What is measured in a run, and how the runs are summed up. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum measure {
    MEASURE_RATE,
    MEASURE_SERVER_CPU,
    MEASURE_CLIENT_CPU,
    MEASURE_P50,
    MEASURE_P99,
    MEASURE_P999,
    MEASURE_IDLE_CPU,
    MEASURE_MEMORY,
    MEASURE_COUNT
};

enum {
    RUNS_MAX = 100
};

/* One contender's, by measure and round. */
struct figures {
    const char *name;
    double values[MEASURE_COUNT][RUNS_MAX];
};

struct range {
    double median;
    double low;
    double high;
};

/* Of 1 to RUNS_MAX values. */
struct range range_of(const double *values, size_t count);

/* One measure of every contender. If `ours` is not NULL, each of the others has a "lead": how many
 * times better ours was, taken within each round. */
json_t *figures_describe(enum measure measure, const struct figures *const *all, size_t count,
                         const struct figures *ours, size_t runs);
