/* The operator's triggers, from sections 3.1.2, 3.6.2 and 4.2.1 of "Event-based Automated
 * Management of Cloud Applications", by Sams Ul Arefin.
 *
 * The load's triggers choose a size, and any that would grow the layer overrules those that would
 * shrink it. The schedule then bounds that size, then the price, and last the operator's hand. */
#include <math.h>

#include "controller/policies/period.h"
#include "controller/policies/schedule.h"
#include "controller/policies/setting.h"
#include "controller/policies/trend.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

/* New nodes get this long to show in the findings, before the queue can fire again. */
#define FIRING_GAP_S 5.0

struct settings {
    double interval_s;
    uint32_t step;
    double tolerance;
    double threshold;
    double firing_point;

    double past_s;
    double rate_recent_s;
    double rate_rise;
    double rate_fall;
    double utilisation_recent_s;
    double utilisation_rise;
    double significant;

    double response_low_s;
    double response_high_s;
    double utilisation_high;
    double utilisation_after;
    char storage[PARAMETER_TEXT_BYTES];

    char schedule[PARAMETER_TEXT_BYTES];
    char peak[PARAMETER_TEXT_BYTES];
    double utc_offset_hours;
    uint32_t peak_nodes;
    uint32_t off_peak_nodes;
    double peak_price;
    double off_peak_price;
    double price_limit;
    uint32_t by_hand;
};

static const struct parameter parameters[] = {
    SETTING("interval", DURATION, interval_s, "30s", SAMPLE_S, DAY_S,
            "Triggers are judged by their means over this time"),
    SETTING("step", COUNT, step, "1", 1, NODES_MAX, "The nodes that a trigger adds"),
    SETTING("tolerance", NUMBER, tolerance, "100", 0, 1e12,
            "Shrink with fewer events than this waiting for each node"),
    SETTING("threshold", NUMBER, threshold, "250", 0, 1e12,
            "Grow with more events than this waiting for each node"),
    SETTING("firing-point", NUMBER, firing_point, "500", 0, 1e12,
            "Grow at once with more events than this waiting for each node"),
    SETTING("past", DURATION, past_s, "1h", 1, 7 * DAY_S,
            "The time that recent means are compared with"),
    SETTING("rate-recent", DURATION, rate_recent_s, "20m", SAMPLE_S, 7 * DAY_S,
            "The time that the recent arrival rate is a mean of"),
    SETTING("rate-rise", NUMBER, rate_rise, "30%", 0, 1000,
            "Keep a step in hand while the recent arrival rate is this much higher"),
    SETTING("rate-fall", NUMBER, rate_fall, "50%", 0, 1,
            "Shrink while the recent arrival rate is this much lower"),
    SETTING("utilisation-recent", DURATION, utilisation_recent_s, "30m", SAMPLE_S, 7 * DAY_S,
            "The time that recent utilisation is a mean of"),
    SETTING("utilisation-rise", NUMBER, utilisation_rise, "20%", 0, 1000,
            "Keep a step in hand while recent utilisation is this much higher"),
    SETTING("significant", NUMBER, significant, "50%", 0, 1,
            "A rise counts only above this utilisation"),
    SETTING("response-low", DURATION, response_low_s, "100ms", 0, DAY_S,
            "Shrink while events wait less than this"),
    SETTING("response-high", DURATION, response_high_s, "500ms", 0, DAY_S,
            "Grow while events wait longer than this"),
    SETTING("utilisation-high", NUMBER, utilisation_high, "90%", 0, 1,
            "Grow above this utilisation"),
    SETTING("utilisation-after", NUMBER, utilisation_after, "80%", 0.01, 1,
            "Shrink to the fewest nodes that would be at most this busy"),
    SETTING("storage", TEXT, storage, "1GiB", 0, 0,
            "Grow while the backlogs take more room than this"),
    SETTING(
        "schedule", TEXT, schedule, "", 0, 0,
        "Slots with their least and most nodes, such as mon-fri/09:00-17:00/20,22:00-06:00/1-2"),
    SETTING("peak", TEXT, peak, "08:00-20:00", 0, 0, "The peak slots; all other time is off-peak"),
    SETTING("utc-offset", NUMBER, utc_offset_hours, "0", -12, 14,
            "The hours by which the slots' time is ahead of UTC"),
    SETTING("peak-nodes", COUNT, peak_nodes, "0", 0, NODES_MAX, "The least nodes in peak slots"),
    SETTING("off-peak-nodes", COUNT, off_peak_nodes, "0", 0, NODES_MAX,
            "The least nodes at other times"),
    SETTING("peak-price", NUMBER, peak_price, "100%", 0, 1000,
            "A node's price in peak slots, as a share of its usual price"),
    SETTING("off-peak-price", NUMBER, off_peak_price, "100%", 0, 1000,
            "A node's price at other times, likewise"),
    SETTING("price-limit", NUMBER, price_limit, "0", 0, 1e12,
            "Keep no more nodes than cost this much an hour, at the slot's price"),
    SETTING("by-hand", COUNT, by_hand, "0", 0, NODES_MAX,
            "The least nodes, whatever the other triggers say"),
    {0},
};

struct memory {
    struct period period;
    struct trend rate;
    struct trend utilisation;
    double next_firing_s;
};

/* A size, and the trigger that chose it. */
struct verdict {
    double nodes;
    const char *cause;
};

/* 0 turns a trigger off. */
static double or_never(double level)
{
    return level > 0 ? level : INFINITY;
}

static enum status check_order(const struct settings *settings, struct error *error)
{
    const struct {
        const char *low_name;
        double low;
        const char *high_name;
        double high;
    } pairs[] = {
        {"tolerance", settings->tolerance, "threshold", or_never(settings->threshold)},
        {"tolerance", settings->tolerance, "firing-point", or_never(settings->firing_point)},
        {"threshold", settings->threshold, "firing-point", or_never(settings->firing_point)},
        {"rate-recent", settings->rate_recent_s, "past", settings->past_s},
        {"utilisation-recent", settings->utilisation_recent_s, "past", settings->past_s},
        {"response-low", settings->response_low_s, "response-high",
         or_never(settings->response_high_s)},
        {"utilisation-after", settings->utilisation_after, "utilisation-high",
         or_never(settings->utilisation_high)},
    };
    enum status status = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(pairs) && status == STATUS_OK; i++) {
        status = settings_in_order(pairs[i].low_name, pairs[i].low, pairs[i].high_name,
                                   pairs[i].high, error);
    }
    return status;
}

static enum status check(const void *values, struct error *error)
{
    const struct settings *settings = values;
    uint64_t storage_bytes;
    if (units_parse_size(settings->storage, &storage_bytes, error) != STATUS_OK) {
        error_prefix(error, "storage: ");
        return STATUS_INVALID;
    }
    if (schedule_check("schedule", settings->schedule, true, error) != STATUS_OK ||
        schedule_check("peak", settings->peak, false, error) != STATUS_OK) {
        return STATUS_INVALID;
    }
    return check_order(settings, error);
}

/* These three give the trigger that holds, or NULL. */
static const char *shortage(const struct settings *settings, const struct means *means,
                            const struct situation *situation)
{
    double nodes = MAX(situation_size(situation), 1);
    uint64_t storage_bytes;
    MUST(units_parse_size(settings->storage, &storage_bytes, NULL) == STATUS_OK);
    if (means->backlog / nodes > or_never(settings->threshold)) {
        return "the queue is above the threshold";
    }
    if (means->waiting_s > or_never(settings->response_high_s)) {
        return "response time is high";
    }
    if (means->busy_nodes / nodes > or_never(settings->utilisation_high)) {
        return "utilisation is high";
    }
    bool is_full = situation->findings.stored_bytes > or_never((double)storage_bytes);
    return is_full ? "the backlogs take too much storage" : NULL;
}

static const char *rise(const struct settings *settings, const struct memory *memory)
{
    if (trend_change(&memory->rate, settings->rate_recent_s, settings->past_s) >
        or_never(settings->rate_rise)) {
        return "the arrival rate is rising";
    }
    double change =
        trend_change(&memory->utilisation, settings->utilisation_recent_s, settings->past_s);
    return change > or_never(settings->utilisation_rise) ? "utilisation is rising" : NULL;
}

static const char *surplus(const struct settings *settings, const struct memory *memory,
                           const struct means *means, const struct situation *situation)
{
    if (means->backlog < settings->tolerance * situation_size(situation)) {
        return "the queue is below the tolerance";
    }
    if (means->waiting_s < settings->response_low_s) {
        return "response time is low";
    }
    double change = trend_change(&memory->rate, settings->rate_recent_s, settings->past_s);
    return -change > or_never(settings->rate_fall) ? "the arrival rate is falling" : NULL;
}

static struct verdict judge_interval(const struct settings *settings, const struct memory *memory,
                                     const struct means *means, const struct situation *situation)
{
    double size = situation_size(situation);
    const char *cause = shortage(settings, means, situation);
    if (cause != NULL) {
        /* A queue that will be gone within another interval needs no further nodes. */
        bool is_draining = situation->findings.backlog < means->backlog / 2;
        bool waits = situation->starting > 0 || is_draining;
        return (struct verdict){waits ? size : size + settings->step, cause};
    }
    double needed = ceil(means->busy_nodes / settings->utilisation_after - 1e-9);
    cause = rise(settings, memory);
    if (cause != NULL && means->busy_nodes > settings->significant * fmin(needed, size)) {
        needed += settings->step;
        if (needed > size) {
            return (struct verdict){fmin(needed, size + settings->step), cause};
        }
    }
    cause = surplus(settings, memory, means, situation);
    return (struct verdict){cause != NULL ? fmin(needed, size) : size, cause};
}

static struct verdict judge_load(const struct settings *settings, struct memory *memory,
                                 const struct situation *situation)
{
    const struct findings *findings = &situation->findings;
    trend_add(&memory->rate, findings->arrival_rate, situation->interval_s, settings->past_s);
    trend_add(&memory->utilisation, findings->utilisation, situation->interval_s, settings->past_s);

    double size = situation_size(situation);
    double nodes = nodes_to_catch_up(situation, settings->interval_s);
    bool may_fire = situation->starting == 0 && situation->now_s >= memory->next_firing_s;
    if (may_fire && nodes > size &&
        findings->backlog > or_never(settings->firing_point) * fmax(size, 1)) {
        memory->period = (struct period){0};
        memory->next_firing_s = situation->now_s + fmin(settings->interval_s, FIRING_GAP_S);
        return (struct verdict){fmax(nodes, size + settings->step),
                                "the queue is at the firing point"};
    }
    struct means means;
    if (period_add(&memory->period, situation, settings->interval_s, &means)) {
        return judge_interval(settings, memory, &means, situation);
    }
    return (struct verdict){size, NULL};
}

static void at_least(struct verdict *verdict, double nodes, const char *cause)
{
    if (verdict->nodes < nodes) {
        *verdict = (struct verdict){nodes, cause};
    }
}

static void at_most(struct verdict *verdict, double nodes, const char *cause)
{
    if (verdict->nodes > nodes) {
        *verdict = (struct verdict){nodes, cause};
    }
}

static void meet_slot(const struct settings *settings, double local_s, struct verdict *verdict)
{
    if (schedule_covers(settings->peak, local_s)) {
        at_least(verdict, settings->peak_nodes, "a peak slot asks for them");
    } else {
        at_least(verdict, settings->off_peak_nodes, "an off-peak slot asks for them");
    }
    at_least(verdict, schedule_sizes(settings->schedule, local_s).least,
             "the schedule asks for them");
}

static void bound(const struct settings *settings, const struct situation *situation,
                  struct verdict *verdict)
{
    /* A slot's nodes are started early enough to serve when it begins. */
    double local_s = situation->unix_s + 3600 * settings->utc_offset_hours;
    double soon_s = local_s + situation->types[0].startup_s;
    meet_slot(settings, local_s, verdict);
    meet_slot(settings, soon_s, verdict);
    at_most(verdict,
            MAX(schedule_sizes(settings->schedule, local_s).most,
                schedule_sizes(settings->schedule, soon_s).least),
            "the schedule allows no more");

    bool is_peak = schedule_covers(settings->peak, local_s);
    double price = situation->types[0].hour_price *
                   (is_peak ? settings->peak_price : settings->off_peak_price);
    if (price > 0) {
        at_most(verdict, floor(or_never(settings->price_limit) / price + 1e-9),
                "the price limit allows no more");
    }
    at_least(verdict, settings->by_hand, "they were asked for by hand");
}

static void decide(const void *settings, void *memory, const struct situation *situation,
                   struct plan *plan)
{
    const struct findings *findings = &situation->findings;
    struct verdict verdict = judge_load(settings, memory, situation);
    bound(settings, situation, &verdict);
    if (verdict.nodes != situation_size(situation)) {
        plan_size(plan, verdict.nodes, "%s; %.0f events wait, for %.3g s, at %.0f%% utilisation",
                  verdict.cause, findings->backlog, findings->waiting_s,
                  100 * findings->utilisation);
    }
}

const struct policy rules_policy = {
    .name = "rules",
    .help = "The operator's triggers: queue, trend, performance, storage, schedule, price, by hand",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = check,
    .decide = decide,
};
