/* The default rule of Kubernetes' Horizontal Pod Autoscaler, as a baseline. */
#include <math.h>

#include "controller/policies/period.h"
#include "controller/policies/setting.h"

/* A figure that lies on a boundary is not carried over it by rounding. */
#define SLACK 1e-9

struct settings {
    double target;
    double tolerance;
    double interval_s;
    double window_s;
    double growth_factor;
    uint32_t growth_nodes;
};

static const struct parameter parameters[] = {
    SETTING("target", NUMBER, target, "80%", 0.01, 1, "The utilisation to aim for"),
    SETTING("tolerance", NUMBER, tolerance, "10%", 0, 0.99,
            "No change while utilisation is within this share of the target"),
    SETTING("interval", DURATION, interval_s, "15s", SAMPLE_S, DAY_S, "Time between decisions"),
    SETTING("window", DURATION, window_s, "300s", 0, DAY_S,
            "It shrinks only to the highest size that was advised in this time"),
    SETTING("growth-factor", NUMBER, growth_factor, "2", 1, NODES_MAX,
            "One decision may multiply the size by this"),
    SETTING("growth-nodes", COUNT, growth_nodes, "4", 0, NODES_MAX,
            "Or it may add this many, if that is more"),
    {0},
};

struct memory {
    struct period period;
    double utilisation_s;

    /* Decisions are numbered from 2. The size that it began with counts as advice number 1. */
    uint64_t decision;
    uint64_t last_advised[NODES_MAX + 1];
};

static enum status check(const void *values, struct error *error)
{
    const struct settings *settings = values;
    if (settings->growth_factor == 1 && settings->growth_nodes == 0) {
        return FAIL(error, STATUS_INVALID,
                    "with growth-factor 1 and growth-nodes 0 it could never grow; raise either");
    }
    return STATUS_OK;
}

static uint32_t advise(const struct settings *settings, const struct situation *situation,
                       double utilisation)
{
    uint32_t size = situation_size(situation);
    double ratio = utilisation / settings->target;
    double nodes = ratio * situation->serving;
    /* On the way up, nodes that are still starting count as idle. */
    bool is_tolerated = ratio > 1 ? nodes <= (1 + settings->tolerance) * size + SLACK
                                  : ratio >= 1 - settings->tolerance - SLACK;
    return (uint32_t)fmin(is_tolerated ? size : ceil(nodes - SLACK), NODES_MAX);
}

static uint32_t highest_advice(const struct settings *settings, const struct memory *memory)
{
    uint64_t kept = (uint64_t)(settings->window_s / settings->interval_s + SLACK);
    uint64_t oldest = memory->decision > kept ? memory->decision - kept : 1;
    uint32_t nodes = NODES_MAX;
    while (memory->last_advised[nodes] < oldest) {
        nodes--;
    }
    return nodes;
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    uint32_t size = situation_size(situation);
    if (memory->decision == 0) {
        memory->last_advised[MIN(size, NODES_MAX)] = ++memory->decision;
    }
    /* The work of nodes in quarantine is charged to those that will stay. */
    memory->utilisation_s += situation->findings.utilisation * working_nodes(situation) /
                             MAX(situation->serving, 1) * situation->interval_s;
    struct means means;
    if (!period_add(&memory->period, situation, settings->interval_s, &means)) {
        return;
    }
    double utilisation = memory->utilisation_s / means.length_s;
    memory->utilisation_s = 0;

    uint32_t advice = advise(settings, situation, utilisation);
    memory->last_advised[advice] = ++memory->decision;
    double most = fmax(size * settings->growth_factor, size + settings->growth_nodes);
    double wanted =
        advice > size ? fmin(advice, most) : MIN(size, highest_advice(settings, memory));
    if (wanted != size) {
        plan_size(plan, wanted, "utilisation is %.0f%%, and the target %.0f%%", 100 * utilisation,
                  100 * settings->target);
    }
}

const struct policy hpa_policy = {
    .name = "hpa",
    .help = "Kubernetes' rule: size in proportion to utilisation, and shrink late",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = check,
    .decide = decide,
};
