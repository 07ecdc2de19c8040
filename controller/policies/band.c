/* Integral control of the queue's length, between two marks, from section 2.3 of "Event-based
 * Automated Management of Cloud Applications", by Sams Ul Arefin:
 *
 *     U(r + 1) = U(r) + gain x (queue - mark)     outside the band, with the mark that it passed */
#include <math.h>

#include "controller/policies/period.h"
#include "controller/policies/setting.h"

struct settings {
    double low;
    double high;
    double gain;
    double interval_s;
};

static const struct parameter parameters[] = {
    SETTING("low", NUMBER, low, "500", 1, 1e12, "The low mark, in events that wait"),
    SETTING("high", NUMBER, high, "1000", 1, 1e12, "The high mark, in events that wait"),
    SETTING("gain", NUMBER, gain, "0.0002", 1e-12, NODES_MAX,
            "Nodes for each event beyond a mark, in each interval"),
    SETTING("interval", DURATION, interval_s, "2s", SAMPLE_S, DAY_S, "Time between decisions"),
    {0},
};

/* U is the size plus this fraction, so a plan that is not carried out does not wind it up. */
struct memory {
    struct period period;
    double fraction;
    double queue_before;
};

static enum status check(const void *values, struct error *error)
{
    const struct settings *settings = values;
    return settings_in_order("low", settings->low, "high", settings->high, error);
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    struct means means;
    if (!period_add(&memory->period, situation, settings->interval_s, &means)) {
        return;
    }
    double queue = means.backlog;
    bool is_being_mended = situation->starting > 0 || queue < memory->queue_before;
    memory->queue_before = queue;
    bool is_high = queue > settings->high;
    if (is_high ? is_being_mended : queue >= settings->low) {
        return;
    }
    double mark = is_high ? settings->high : settings->low;
    double change = memory->fraction + settings->gain * (queue - mark);
    double whole = trunc(change * (1 + 1e-9));
    memory->fraction = fmin(fmax(change - whole, -1), 1);
    if (whole != 0) {
        plan_size(plan, (is_high ? committed_nodes(situation) : situation_size(situation)) + whole,
                  "%.0f events wait, %s the mark of %g", queue, is_high ? "above" : "below", mark);
    }
}

const struct policy band_policy = {
    .name = "band",
    .help = "Keep the queue between a low and a high mark, by integral control",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = check,
    .decide = decide,
};
