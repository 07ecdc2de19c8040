/* What the four policies of the PerfEnforce demonstration paper have in common.
 *
 * A query is the events of one interval. Its latency is the time that the layer spent on them, plus
 * the wait that is left at the end: how long they would have taken, had they all come at once. Like
 * the run time of the paper's queries, and unlike waiting time, it falls smoothly with size. */
#pragma once

#include "controller/policies/period.h"
#include "controller/policies/setting.h"
#include "controller/policies/tiers.h"

enum {
    QUERY_WINDOW_MAX = 100
};

struct query_settings {
    double interval_s;
    double promise_s;
    char tiers[PARAMETER_TEXT_BYTES];
};

/* The rows for a `struct settings` whose first field is `struct query_settings query`. */
#define QUERY_SETTINGS                                                                             \
    SETTING("interval", DURATION, query.interval_s, "5s", SAMPLE_S, DAY_S,                         \
            "The time that one query covers"),                                                     \
        SETTING("promise", DURATION, query.promise_s, "4s", 0.001, DAY_S,                          \
                "The latency that is promised for a query"),                                       \
        SETTING("tiers", TEXT, query.tiers, "", 0, 0,                                              \
                "The sizes to choose from, such as 4,6,8,10,12; without it, any")

/* A `check` for such settings. */
MUST_USE enum status query_check(const void *settings, struct error *error);

struct query {
    double arrival_rate;
    uint32_t size; /* 1 to NODES_MAX, with the nodes that are starting. */
    double ratio;  /* Measured over promised latency, had it run on `size` nodes. Finite. */
};

/* Takes a sample, and returns whether that ends a query. */
bool query_ends(const struct query_settings *settings, struct period *period,
                const struct situation *situation, struct query *query);

/* The same, but for a query that is late while nodes are starting. The paper's cluster has its new
 * size by the next query. Ours takes a while, and to react meanwhile would mend one shortage many
 * times. */
bool query_ends_and_counts(const struct query_settings *settings, struct period *period,
                           const struct situation *situation, struct query *query);

/* The tier whose ratio is closest to 1, where n nodes have `fixed + shared / n`. */
uint32_t query_closest_tier(const struct tiers *tiers, double fixed, double shared);

/* A figure of each of the latest queries. Zeroed, it is empty. */
struct query_window {
    double values[QUERY_WINDOW_MAX];
    uint64_t count;
};

void query_window_add(struct query_window *window, double value);

/* Of the last `length`, or as many as there are. 0 if there is none. */
double query_window_mean(const struct query_window *window, uint32_t length);
