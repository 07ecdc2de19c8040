/* The kinds of work on which systems are compared. */
#pragma once

#include "bench/peers/contender.h"

enum {
    ROW_CONTENDERS_MAX = 6
};

struct row {
    const char *name;
    const char *title;
    const struct contender *contenders[ROW_CONTENDERS_MAX + 1]; /* NULL follows the last. */

    enum aim aim;
    uint32_t replicas; /* 0 is in memory. */
    uint32_t subscribers;
    uint32_t rate;        /* For latency. */
    uint32_t streams;     /* At rest. */
    const char *workload; /* NULL for no filter. */
    uint32_t filters;
};

/* Each ends with one that has no name, or with NULL. */
extern const struct row rows[];
extern const struct contender *const contenders[];
