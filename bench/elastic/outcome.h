/* What came of one run, simulated or live. It is summed up second by second, in bounded memory. */
#pragma once

#include <stdio.h>

#include "bench/elastic/options.h"

enum {
    OUTLINE_POINTS = 800
};

/* Nodes that are paid for are serving, starting, or idle in quarantine or on their way out. */
struct headcount {
    uint32_t serving;
    uint32_t starting;
    uint32_t running;
    double serving_speed; /* In nodes of the first type. */
    double running_speed;
};

struct second {
    struct headcount nodes; /* At its start. */
    uint32_t started;
    uint32_t stopped;
    double busy_s; /* Over all nodes. */

    double arrived;
    double late; /* Of those that arrived. */
    double served;
    double waited_s; /* These two are sums over those that were served. */
    double overdue_s;
};

struct moments {
    double count;
    double sum;
    double squares;
};

/* The highest values in a stretch of the run, for plots. */
struct outline {
    double load;
    double capacity; /* In events a second, as the load is. */
    double serving;
    double running;
    double waiting_s;

    double served; /* These two are over the whole stretch. */
    double mean_waiting_s;
};

struct outcome {
    const struct options *options;
    const struct contender *contender;
    FILE *schedule; /* May be NULL. */
    size_t outline_s;
    struct outline outlines[OUTLINE_POINTS];

    size_t seconds;
    struct second total;
    double node_seconds;
    double speed_seconds;
    struct headcount last;

    struct second minute;
    double minute_node_seconds;
    struct moments response_s;
    struct moments utilisation;

    struct second interval;
    struct moments kept_promise;

    bool last_action_was_start;
    size_t acted_at;
    size_t contradictions;
    struct moments unsettled_at; /* The scale-ups that have not yet had their effect. */
    struct moments adaptation_s;

    double cost;
    struct moments rented_s;
};

struct figure {
    const char *key;
    const char *heading;
    int decimals;
    double value;
    const char *meaning;
};

enum figure_place {
    FIGURE_SAVED = 2,
    FIGURE_QUALITY = 3,
    FIGURE_COST = 4,
    FIGURE_COUNT = 15
};

struct figures {
    struct figure items[FIGURE_COUNT];
};

void outcome_begin(struct outcome *outcome, const struct options *options,
                   const struct contender *contender, size_t seconds, FILE *schedule);
void outcome_add_second(struct outcome *outcome, const struct second *second);

/* For each node of the driver's, when it is stopped or the run ends. */
void outcome_add_rental(struct outcome *outcome, const struct node_type *type, double seconds);

/* Closes the last minute, and the last interval. */
void outcome_end(struct outcome *outcome);

struct figures outcome_figures(const struct outcome *outcome);

/* Whether none of `all` is as good in both cost and quality of service, and better in one. */
bool outcome_is_on_frontier(const struct outcome *outcome, const struct outcome *all, size_t count);
