/* The load generator: plays a plan through a system, checks every delivery, and measures. */
#pragma once

#include <jansson.h>

#include "bench/run/system.h"

/* Which subscriber is to get which event. It serves every plan with the same workload and number of
 * subscribers. */
struct oracle;
MUST_USE enum status oracle_new(const struct plan *plan, struct oracle **oracle,
                                struct error *error);
void oracle_free(struct oracle *oracle);

/* Within 1%, but for `max_us`, which is exact. */
struct latency {
    uint64_t samples;
    double p50_us, p90_us, p99_us, p999_us, max_us;
};

/* Counts of deliveries, the warm-up's included. */
struct faults {
    uint64_t lost;
    uint64_t repeated;
    uint64_t reordered; /* It came after a later one from its publisher. */
    uint64_t wrong;     /* Never sent, not for this subscriber, or with the wrong filters. */
};

/* A quarter of a second or so, which ends at `at_s`. */
struct tick {
    double at_s;
    double published_per_s;
    double delivered_per_s;
    struct latency latency; /* Of the deliveries that came in it. */
};

/* The measured part runs from the first event's due time until the last is delivered and
 * acknowledged. */
struct result {
    double seconds;
    uint64_t published;
    uint64_t delivered;
    uint64_t unsent; /* They were due, but the time ran out. */
    double events_per_s;
    double deliveries_per_s;
    bool is_rate_missed;

    /* From the time at which an event was due. Flat out, that is when its turn came. */
    struct latency delivery;
    struct latency acknowledgement;
    struct latency sending; /* Until the generator offered it. The other two include this. */

    struct usage server; /* CPU in the measured part, and the most memory that was seen. */
    struct usage generator;
    struct faults faults;
    ARRAY(struct tick) ticks;
};

/* Faults are no failure of the run: see result_check. The result is to be released either way.
 * After load_catch_signals, SIGINT or SIGTERM ends it tidily, with STATUS_END. */
MUST_USE enum status load_run(const struct system *system, void *settings, const struct plan *plan,
                              const struct oracle *oracle, struct result *result,
                              struct error *error);

/* A second signal ends the process at once. */
void load_catch_signals(void);

/* STATUS_END once a signal has come. */
MUST_USE enum status load_check_signals(struct error *error);

/* Fails, with the counts, if there was any fault. */
MUST_USE enum status result_check(const struct result *result, struct error *error);
json_t *result_describe(const struct result *result);
void result_release(struct result *result);
