/* PerfEnforce's proportional-integral control (its equations 2 and 3):
 *
 *     e(t) = (y(t) - 1) u(t)          u(t + 1) = u(0) + ki (e(0) + ... + e(t)) + kp e(t)
 *
 * where u is the size, and y the mean ratio of the latest queries. */
#include <math.h>

#include "controller/policies/query.h"

struct settings {
    struct query_settings query;
    double kp;
    double ki;
    uint32_t window;
};

static const struct parameter parameters[] = {
    QUERY_SETTINGS,
    SETTING("kp", NUMBER, kp, "0.2", 0, 100, "The proportional gain"),
    SETTING("ki", NUMBER, ki, "0.5", 0, 100, "The integral gain"),
    SETTING("window", COUNT, window, "1", 1, QUERY_WINDOW_MAX,
            "The queries that the ratio is a mean of"),
    {0},
};

struct memory {
    struct period period;
    struct query_window ratios;
    double integral; /* With u(0). */
    uint32_t asked;
};

static enum status check(const void *values, struct error *error)
{
    const struct settings *settings = values;
    if (settings->kp == 0 && settings->ki == 0) {
        return FAIL(error, STATUS_INVALID,
                    "with kp and ki both 0 it would never act; raise either");
    }
    return query_check(values, error);
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    struct query query;
    if (!query_ends_and_counts(&settings->query, &memory->period, situation, &query)) {
        return;
    }
    /* Errors must not pile up while a pin or a budget decides the size. */
    if (memory->asked != query.size) {
        memory->integral = query.size;
    }
    query_window_add(&memory->ratios, query.ratio);
    double ratio = query_window_mean(&memory->ratios, settings->window);
    struct tiers tiers = tiers_within(settings->query.tiers, situation);

    /* An error that no other size would lessen is left out, or it would swing between two. */
    bool is_closest = query_closest_tier(&tiers, 0, ratio * query.size) == query.size;
    double error = is_closest ? 0 : (ratio - 1) * query.size;
    memory->integral = fmin(fmax(memory->integral + settings->ki * error, tiers.sizes[0]),
                            tiers.sizes[tiers.count - 1]);
    memory->asked = tiers_nearest(&tiers, memory->integral + settings->kp * error);
    if (memory->asked != situation_size(situation)) {
        plan_size(plan, memory->asked, "latency is %.2f of the promise, an error of %.1f nodes",
                  ratio, error);
    }
}

const struct policy pi_policy = {
    .name = "pi",
    .help = "Keep latency near the promise, by proportional-integral control",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = check,
    .decide = decide,
};
