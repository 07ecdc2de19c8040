/* What a run of the load generator is to do, whichever system it is done to. */
#pragma once

#include "bench/workload/workload.h"

/* The rate goes in a straight line from each of these to the next. */
struct pace {
    double at_s;
    double events_per_s; /* Above 0. */
};

struct plan {
    /* Each publisher plays its events round and round, and there is at least one. Its filters are
     * dealt out among the subscribers. If there are none, every subscriber gets every event. */
    const struct workload *workload;
    uint64_t publishers; /* Each has a connection and a thread. */
    uint64_t subscribers;
    uint64_t payload_bytes; /* At least STAMP_BYTES. */

    uint64_t rate;           /* Events a second from all publishers together. 0 is flat out. */
    const struct pace *pace; /* Or NULL. It takes the place of `rate`, and starts at 0 s. */
    size_t pace_count;
    /* Flat out, the publishers together stay within this many events of the slowest subscriber, so
     * that the rate is one that the whole path sustains. */
    uint64_t window;

    uint64_t warm_up_ms; /* Checked, but not measured. */
    uint64_t duration_ms;
    uint64_t count;       /* If it is not 0, the run ends after this many events instead. */
    uint64_t patience_ms; /* What has not come after this long with no progress is lost. */

    const char *label; /* For warnings, and the line of progress. */
    /* Called once between the warm-up and the measured part. May be NULL. */
    enum status (*prepare)(void *context, struct error *error);
    /* Called at each tick of the measured part, on the thread of load_run. May be NULL. */
    enum status (*watch)(void *context, double elapsed_s, struct error *error);
    void *context;
};

/* One publisher and one subscriber, flat out. Set `workload`. */
#define PLAN_DEFAULT                                                                               \
    ((struct plan){.publishers = 1,                                                                \
                   .subscribers = 1,                                                               \
                   .payload_bytes = 100,                                                           \
                   .window = 100000,                                                               \
                   .warm_up_ms = 1000,                                                             \
                   .duration_ms = 5000,                                                            \
                   .patience_ms = 10000,                                                           \
                   .label = "run"})
