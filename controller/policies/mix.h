/* Finds the cheapest numbers of nodes of each type that get given work done in time. */
#pragma once

#include "controller/policy.h"

/* So much work must be done so soon. Work is in seconds of one node of speed 1. */
struct due {
    double within_s;
    double work_s;
};

/* The nodes of one type that there are. Any more take the type's whole start-up time. */
struct stock {
    uint32_t serving;
    uint32_t starting;
    double ready_in_s; /* Of those that are starting. No more than the start-up time. */
};

struct mix_problem {
    const struct node_type *types;
    size_t type_count;
    struct stock stocks[NODE_TYPES_MAX];
    bool keeps_stock; /* No node may be given up. */

    const struct due *dues;
    size_t due_count;
    double speed; /* The least for all nodes together, once they serve. */

    uint32_t nodes_min;
    uint32_t nodes_max;
    double hour_budget; /* These two may be INFINITY. */
    double watts_max;
};

/* The work that these nodes get done within so long. */
double mix_work_s(const struct mix_problem *problem, const uint32_t counts[NODE_TYPES_MAX],
                  double within_s);

bool mix_is_enough(const struct mix_problem *problem, const uint32_t counts[NODE_TYPES_MAX]);
bool mix_is_allowed(const struct mix_problem *problem, const uint32_t counts[NODE_TYPES_MAX]);

/* Of mixes with one price it takes the one of least power, then of fewest nodes, then the stock. It
 * gives up after a fixed number of steps, with the best so far. False if it found none, and then
 * `counts` is as it was. */
MUST_USE bool mix_find(const struct mix_problem *problem, uint32_t counts[NODE_TYPES_MAX]);
