/* Runs one policy in simulated time, with an executor that only keeps limits and start-up times. */
#pragma once

#include "controller/policy.h"
#include "tests/unit/testing.h"

#define TRIAL_NODE_RATE 1000.0

/* Tests may change any of it between calls. */
struct trial {
    const struct policy *policy;
    void *settings;
    void *memory;
    struct situation situation;
    struct node_type types[NODE_TYPES_MAX];
    bool is_pinned; /* Plans are not carried out. */

    uint32_t asked; /* By the last plan. */
    uint32_t changes;
    char reason[REASON_BYTES]; /* Of the last plan that asked for a change. */

    uint64_t sample;
    uint64_t ready_at[NODE_TYPES_MAX][NODES_MAX];
    double node_rate;
    double backlog;
    double events;
    double late_events; /* Those that arrived behind over a second of work. */
};

/* `settings` is NAME=VALUE pairs. There is one type of node, which starts at once, and the limits
 * are 1 and 32. */
struct trial *trial_new(const char *policy, const char *settings, uint32_t nodes);
void trial_free(struct trial *trial);

/* Shows the same findings for so long. Returns the size after that. */
uint32_t trial_show(struct trial *trial, double seconds, struct findings findings);
#define SHOW(trial, seconds, ...) trial_show(trial, seconds, (struct findings){__VA_ARGS__})

/* Feeds a queue that the serving nodes work off. Returns the size after that. */
uint32_t trial_load(struct trial *trial, double seconds, double arrival_rate);

void assert_refused(const char *policy, const char *settings, const char *part_of_message);
