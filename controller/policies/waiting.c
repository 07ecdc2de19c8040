/* Bounds on waiting time, after the PDetection of ESCC, the "Elastic and Scalable Content based
 * Cloud Pub/Sub System". */
#include "controller/policies/period.h"
#include "controller/policies/setting.h"

struct settings {
    double low_s;
    double high_s;
    double add_timeout_s;
    double remove_timeout_s;
    double utilisation;
};

static const struct parameter parameters[] = {
    SETTING("low", DURATION, low_s, "100ms", 0, DAY_S, "The lower bound on waiting time"),
    SETTING("high", DURATION, high_s, "500ms", 0, DAY_S, "The upper bound on waiting time"),
    SETTING(
        "add-timeout", DURATION, add_timeout_s, "10s", SAMPLE_S, DAY_S,
        "The time that new nodes get to clear the backlog, and the least between two additions"),
    SETTING("remove-timeout", DURATION, remove_timeout_s, "10s", SAMPLE_S, DAY_S,
            "A node goes once waiting time has been below the lower bound for this long"),
    SETTING("utilisation", NUMBER, utilisation, "90%", 0.01, 1,
            "A node goes only if the rest would be at most this busy"),
    {0},
};

struct memory {
    double next_add_s;
    struct period calm;
};

static enum status check(const void *values, struct error *error)
{
    const struct settings *settings = values;
    return settings_in_order("low", settings->low_s, "high", settings->high_s, error);
}

static void grow(const struct settings *settings, struct memory *memory,
                 const struct situation *situation, struct plan *plan)
{
    double nodes = nodes_to_catch_up(situation, settings->add_timeout_s);
    if (situation->now_s < memory->next_add_s || situation->starting > 0 ||
        nodes <= situation->serving) {
        return;
    }
    memory->next_add_s = situation->now_s + settings->add_timeout_s;
    plan_size(plan, nodes, "events wait %.3g s, above the bound of %g s",
              situation->findings.waiting_s, settings->high_s);
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    double waiting_s = situation->findings.waiting_s;
    if (waiting_s > settings->low_s) {
        memory->calm = (struct period){0};
        if (waiting_s > settings->high_s) {
            grow(settings, memory, situation, plan);
        }
        return;
    }
    /* Waiting time stays near 0 until the nodes are full, so it cannot tell that one is spare. */
    double fewer = situation_size(situation) - 1.0;
    struct means means;
    if (period_add(&memory->calm, situation, settings->remove_timeout_s, &means) &&
        means.busy_nodes <= fewer * settings->utilisation) {
        plan_size(plan, fewer, "events have waited under %g s for %g s, with work for %.1f nodes",
                  settings->low_s, settings->remove_timeout_s, means.busy_nodes);
    }
}

const struct policy waiting_policy = {
    .name = "waiting",
    .help = "Keep waiting time between a lower and an upper bound",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = check,
    .decide = decide,
};
