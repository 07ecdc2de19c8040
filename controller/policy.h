/* A policy turns a layer's findings into the nodes that it should have. It is pure: all that it
 * remembers is in its own memory, and it knows nothing of limits, pins, drivers or quarantine. */
#pragma once

#include "controller/findings.h"
#include "controller/parameter.h"

enum {
    NODES_MAX = 256, /* In one layer. */
    NODE_TYPES_MAX = 8,
    NODE_TYPE_NAME_BYTES = 32,
    REASON_BYTES = 200
};

struct node_type {
    char name[NODE_TYPE_NAME_BYTES];
    double speed;      /* As a multiple of the first type's, which `service_rate` is of. */
    double hour_price; /* In any currency. */
    double watts;
    double billing_s;         /* Each period that is begun is paid for... */
    double billing_minimum_s; /* ...and at least this long. */
    double startup_s;         /* From asking to serving, learned from earlier starts. */
};

struct situation {
    double now_s;      /* Never goes back. */
    double unix_s;     /* For schedules. */
    double interval_s; /* Since the last call: about 0.2, and never 0. */
    struct findings findings;

    /* Nodes started by hand count as the first type. A node in quarantine is in neither count, but
     * while it serves, it is in the findings. */
    uint32_t serving;
    uint32_t starting;
    uint32_t quarantined_serving;
    uint32_t counts[NODE_TYPES_MAX]; /* Serving and starting. */

    const struct node_type *types;
    size_t type_count;
    double hour_budget; /* What this layer's nodes may cost, or INFINITY. */
    uint32_t nodes_min;
    uint32_t nodes_max;
};

/* It arrives holding the situation's counts, so a policy that is content leaves it alone. */
struct plan {
    uint32_t counts[NODE_TYPES_MAX];
    char reason[REASON_BYTES]; /* For the operator, with the figures that decided it. */
};

static inline uint32_t situation_size(const struct situation *situation)
{
    return situation->serving + situation->starting;
}

/* Asks for so many nodes in all, rounded up, adding or taking the first type before any other. Any
 * double is safe. */
PRINTF_LIKE(3) void plan_size(struct plan *plan, double nodes, const char *reason_format, ...);

struct policy {
    const char *name;
    const char *help; /* One line. */
    const struct parameter *parameters;
    size_t settings_bytes;
    size_t memory_bytes; /* It starts zeroed, and again when the policy or a setting changes. */

    /* May be NULL. Refuses settings that contradict each other, or text that makes no sense. */
    enum status (*check)(const void *settings, struct error *error);

    /* Called at every sample. A policy with a longer interval keeps its own averages. */
    void (*decide)(const void *settings, void *memory, const struct situation *situation,
                   struct plan *plan);
};
