/* The limits that bind every policy: pins, min-nodes, max-nodes, the budget, the nodes started by
 * hand, the nodes that the streams can use, and missing samples. */
#pragma once

#include "controller/scaler/fleet.h"

enum bound {
    BOUND_NONE,
    BOUND_SILENCE,
    BOUND_USEFUL,
    BOUND_HAND,
    BOUND_MIN,
    BOUND_MAX,
    BOUND_BUDGET,
};

struct wish {
    uint32_t held[NODE_TYPES_MAX]; /* What the policy was shown. */
    struct plan plan;
    uint32_t asked;   /* The plan's size before any limit. */
    enum bound bound; /* The last limit that changed the plan. */
};

/* Changes each layer's plan to fit. */
void bounds_apply(const struct fleet *fleet, struct wish wishes[LAYER_COUNT]);

/* Such as "max-nodes". */
const char *bound_name(enum bound bound);

/* Refuses pins that could not be kept under `tuning`. The message names the setting. */
MUST_USE enum status bounds_check_pins(const struct fleet *fleet, const struct tuning *tuning,
                                       const uint32_t pins[LAYER_COUNT], struct error *error);
