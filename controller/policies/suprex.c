/* The analysis and the planner (algorithms 3 and 4) of "Auto-scaling Web Applications in Clouds: A
 * Cost-Aware Approach", by Aslanpour, Ghobaei-Arani and Toosi. */
#include <math.h>

#include "controller/policies/period.h"
#include "controller/policies/setting.h"

/* A double holds the Fibonacci numbers up to about the 1,470th. */
#define OBSERVATIONS_MAX 1000

struct settings {
    double interval_s;
    double observation_s;
    double utilisation_low;
    double utilisation_high;
    double response_low_s;
    double response_high_s;
};

static const struct parameter parameters[] = {
    SETTING("interval", DURATION, interval_s, "10m", SAMPLE_S, DAY_S, "Time between decisions"),
    SETTING("observation", DURATION, observation_s, "1m", SAMPLE_S, DAY_S,
            "The time that one observation covers, or the interval if that is shorter"),
    SETTING("utilisation-low", NUMBER, utilisation_low, "20%", 0, 1,
            "To shrink, weighted utilisation must be below this"),
    SETTING("utilisation-high", NUMBER, utilisation_high, "80%", 0, 1,
            "To grow, weighted utilisation must be above this"),
    SETTING("response-low", DURATION, response_low_s, "200ms", 0, DAY_S,
            "To shrink, the last response time must be below this"),
    SETTING("response-high", DURATION, response_high_s, "1s", 0, DAY_S,
            "To grow, the last response time must be above this"),
    {0},
};

struct memory {
    struct period period;
    uint32_t observations;
    double weight;
    double weight_before;
    double weighted_sum;
    double total_weight;
};

static double observations_per_decision(const struct settings *settings)
{
    return fmax(round(settings->interval_s / settings->observation_s), 1);
}

static enum status check(const void *values, struct error *error)
{
    const struct settings *settings = values;
    if (observations_per_decision(settings) > OBSERVATIONS_MAX) {
        return FAIL(error, STATUS_INVALID,
                    "an interval can hold %d observations; raise observation to %gs",
                    OBSERVATIONS_MAX, settings->interval_s / OBSERVATIONS_MAX);
    }
    enum status status = settings_in_order("utilisation-low", settings->utilisation_low,
                                           "utilisation-high", settings->utilisation_high, error);
    return status != STATUS_OK
               ? status
               : settings_in_order("response-low", settings->response_low_s, "response-high",
                                   settings->response_high_s, error);
}

/* The weights are 1, 2, 3, 5, 8..., from the oldest. */
static void observe(struct memory *memory, double utilisation)
{
    bool is_first = memory->observations++ == 0;
    double weight = is_first ? 1 : memory->weight + memory->weight_before;
    memory->weight_before = is_first ? 1 : memory->weight;
    memory->weight = weight;
    memory->weighted_sum += weight * utilisation;
    memory->total_weight += weight;
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    double observations = observations_per_decision(settings);
    struct means means;
    if (!period_add(&memory->period, situation, settings->interval_s / observations, &means)) {
        return;
    }
    /* Equation 2 divides by every node that is rented, and so by those that are starting. */
    observe(memory, means.busy_nodes / MAX(committed_nodes(situation), 1));
    if (memory->observations < observations) {
        return;
    }
    double utilisation = memory->weighted_sum / memory->total_weight;
    *memory = (struct memory){0};

    bool is_short =
        utilisation > settings->utilisation_high && means.waiting_s > settings->response_high_s;
    bool has_surplus =
        utilisation < settings->utilisation_low && means.waiting_s < settings->response_low_s;
    if (is_short || has_surplus) {
        plan_size(
            plan, is_short ? committed_nodes(situation) + 1.0 : situation_size(situation) - 1.0,
            "weighted utilisation is %.0f%% and response time %.3g s, both %s their thresholds",
            100 * utilisation, means.waiting_s, is_short ? "above" : "below");
    }
}

const struct policy suprex_policy = {
    .name = "suprex",
    .help = "One step when weighted utilisation and response time are both high, or both low",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = check,
    .decide = decide,
};
