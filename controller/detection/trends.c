#include "controller/detection/trends.h"

#include <math.h>

#include "proto/base/must.h"

/* The time constants of the averages. */
#define RATE_S 0.6
#define LOAD_S 1.0
#define COST_S 3.0
#define SKEW_S 5.0
#define MOVE_S 300.0

enum {
    SILENT_MS = 5 * SAMPLE_EVERY_MS,
    LEADERLESS_MS = 5000, /* So long a stream keeps its load, while it gets a new leader. */
    FORGET_MS = 60000,
    STILL_MS = 3000 /* After a move, loads take so long to say how even it is. */
};

void pdetection_expect(struct pdetection *pdetection, uint64_t node, uint64_t now_ms)
{
    if (map_get(&pdetection->reporters, node) == NULL) {
        struct reporter *reporter = must_allocate(sizeof *reporter);
        *reporter = (struct reporter){.id = node, .heard_ms = now_ms};
        MUST(map_put(&pdetection->reporters, node, reporter));
    }
}

void pdetection_forget(struct pdetection *pdetection, uint64_t node)
{
    struct reporter *reporter = map_get(&pdetection->reporters, node);
    if (reporter != NULL) {
        map_remove(&pdetection->reporters, node);
        ARRAY_RELEASE(&reporter->stints);
        free(reporter);
    }
}

bool reporter_is_silent(const struct reporter *reporter, uint64_t now_ms)
{
    return now_ms - reporter->heard_ms > SILENT_MS;
}

static double fading(double span_s, double constant_s)
{
    return exp(-span_s / constant_s);
}

static void follow(double *average, double value, double kept)
{
    *average = kept * *average + (1 - kept) * value;
}

static struct trend *find_trend(struct pdetection *pdetection, uint64_t key,
                                ProtobufCBinaryData stream, uint64_t now_ms)
{
    struct trend *trend = map_get(&pdetection->trends, key);
    if (trend == NULL) {
        trend = must_allocate(sizeof *trend);
        trend->stream = name_of_bytes(bytes_from_wire(stream));
        trend->usages[LAYER_MATCHERS].skew = trend->usages[LAYER_SEQUENCERS].skew = 1;
        trend->heard_ms = now_ms;
        MUST(map_put(&pdetection->trends, key, trend));
    }
    return trend;
}

static void hear_width(struct usage *usage, const Wire__Width *width, bool is_moving,
                       uint64_t now_ms)
{
    if (width == NULL) {
        return;
    }
    usage->changed_ms = is_moving || width->nodes != usage->nodes ? now_ms : usage->changed_ms;
    usage->nodes = width->nodes;
    usage->wanted = width->wanted;
    usage->most = width->most;
    usage->is_pinned = width->is_pinned;
}

static void hear_flow(struct pdetection *pdetection, const struct reporter *leader,
                      const Wire__Flow *flow, uint64_t now_ms)
{
    struct trend *trend =
        find_trend(pdetection, hash_bytes(bytes_from_wire(flow->stream), 0), flow->stream, now_ms);
    trend->leader = leader->id;
    trend->serial = leader->serial;
    trend->heard_ms = now_ms;
    trend->arrived += flow->arrived;
    trend->passed += flow->passed;
    trend->waited_s += (double)flow->passed * (double)flow->waiting_ms / 1000;
    trend->backlog = (double)flow->backlog;
    trend->backlog_bytes = (double)flow->backlog_bytes;
    trend->oldest_s = (double)flow->oldest_ms / 1000;
    if (now_ms - trend->ordered_ms > SAMPLE_EVERY_MS / 2) { /* Or else it had not yet heard. */
        trend->moving_ms = !flow->is_moving ? 0 : trend->moving_ms != 0 ? trend->moving_ms : now_ms;
        hear_width(&trend->usages[LAYER_MATCHERS], flow->matchers, flow->is_moving, now_ms);
        hear_width(&trend->usages[LAYER_SEQUENCERS], flow->sequencers, flow->is_moving, now_ms);
    }
    if (flow->report != NULL && balance_judge(&trend->balance, flow->report, now_ms)) {
        const struct pdetection_config *config = &pdetection->config;
        struct error line;
        error_set(&line, STATUS_OK, "stream '%s' is cut again, to even out its %zu matchers",
                  trend->stream.text, flow->report->n_events);
        config->note(config->host, LAYER_MATCHERS, line.message);
        config->recut(config->host, leader->id, name_bytes(&trend->stream));
    }
}

/* Every sequencer of a stream sees all of its events go by, and a matcher only its own. */
static void hear_work(struct pdetection *pdetection, struct reporter *reporter,
                      const Wire__Work *work, double period_s, uint64_t now_ms)
{
    uint64_t key = hash_bytes(bytes_from_wire(work->stream), 0);
    enum layer layer = work->layer == LAYER_MATCHERS ? LAYER_MATCHERS : LAYER_SEQUENCERS;
    struct usage *usage = &find_trend(pdetection, key, work->stream, now_ms)->usages[layer];
    double busy_s = (double)work->busy_ns * 1e-9;
    usage->busy_s += busy_s;
    usage->events += (double)work->events / (layer == LAYER_MATCHERS ? 1 : MAX(usage->nodes, 1U));
    reporter->loads[layer] += busy_s / period_s;
    MUST(ARRAY_PUSH(&reporter->stints, (struct stint){key, layer, busy_s / period_s}));
}

void pdetection_hear(struct pdetection *pdetection, uint64_t node, const Wire__Sample *sample,
                     uint64_t now_ms)
{
    pdetection_expect(pdetection, node, now_ms);
    struct reporter *reporter = map_get(&pdetection->reporters, node);
    double period_s = (double)MAX(sample->period_ms, UINT64_C(1)) / 1000;
    reporter->heard_ms = now_ms;
    reporter->serial++;
    reporter->period_ms += sample->period_ms;
    reporter->layers = sample->layers;
    reporter->stints.count = 0;
    memset(reporter->loads, 0, sizeof reporter->loads);
    for (size_t i = 0; i < sample->n_flows; i++) {
        hear_flow(pdetection, reporter, sample->flows[i], now_ms);
    }
    for (size_t i = 0; i < sample->n_works; i++) {
        hear_work(pdetection, reporter, sample->works[i], period_s, now_ms);
    }
    double kept = fading(period_s, LOAD_S);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        follow(&reporter->steady_loads[layer], reporter->loads[layer], kept);
    }
}

double pdetection_load(const struct pdetection *pdetection, uint64_t node)
{
    const struct reporter *reporter = map_get(&pdetection->reporters, node);
    return reporter == NULL ? 0
                            : reporter->loads[LAYER_MATCHERS] + reporter->loads[LAYER_SEQUENCERS];
}

/* Without a new sample, the last rates stand. */
static void advance_rates(struct trend *trend, const struct reporter *leader, uint64_t now_ms)
{
    bool is_idle =
        leader != NULL ? leader->serial != trend->serial : now_ms - trend->heard_ms > LEADERLESS_MS;
    if (leader != NULL ? leader->period_ms > 0 : is_idle) {
        double period_s = leader != NULL ? (double)leader->period_ms / 1000 : 1;
        trend->arrival_rate = (double)trend->arrived / period_s;
        trend->served_rate = (double)trend->passed / period_s;
        trend->waiting_s =
            trend->passed > 0 ? trend->waited_s / (double)trend->passed : trend->oldest_s;
        trend->arrived = trend->passed = 0;
        trend->waited_s = 0;
    }
    if (is_idle) {
        trend->backlog = trend->backlog_bytes = trend->oldest_s = trend->waiting_s = 0;
        trend->moving_ms = 0;
    }
}

static void advance_usage(struct usage *usage, double span_s, uint64_t now_ms)
{
    if (usage->busy_nodes > 0) {
        double kept = fading(span_s, COST_S);
        usage->busy_s *= kept;
        usage->events *= kept;
    }
    if (usage->nodes <= 1) {
        usage->skew = 1;
    } else if (usage->steady_load_sum > 0 && now_ms - usage->changed_ms >= STILL_MS) {
        double skew = usage->peak_steady_load * usage->nodes / usage->steady_load_sum;
        follow(&usage->skew, skew, fading(span_s, SKEW_S));
    }
}

static void add_stints(const struct pdetection *pdetection, const struct reporter *reporter)
{
    for (size_t i = 0; i < reporter->stints.count; i++) {
        const struct stint *stint = &reporter->stints.items[i];
        struct trend *trend = map_get(&pdetection->trends, stint->trend);
        if (trend != NULL) {
            struct usage *usage = &trend->usages[stint->layer];
            double steady = reporter->steady_loads[stint->layer];
            usage->peak_load = fmax(usage->peak_load, fmax(reporter->loads[stint->layer], steady));
            usage->peak_steady_load = fmax(usage->peak_steady_load, steady);
            usage->steady_load_sum += steady;
            usage->busy_nodes++;
        }
    }
}

static void forget_idle_trends(struct pdetection *pdetection, uint64_t now_ms)
{
    ARRAY(struct trend *) idle = {0};
    FOR_EACH(trend, trend, &pdetection->trends)
    {
        const struct reporter *leader = map_get(&pdetection->reporters, trend->leader);
        bool is_unknown = leader != NULL && reporter_is_silent(leader, now_ms);
        MUST(is_unknown || now_ms - trend->heard_ms < FORGET_MS || ARRAY_PUSH(&idle, trend));
    }
    for (size_t i = 0; i < idle.count; i++) {
        map_remove(&pdetection->trends, hash_bytes(name_bytes(&idle.items[i]->stream), 0));
        free(idle.items[i]);
    }
    ARRAY_RELEASE(&idle);
}

void trends_advance(struct pdetection *pdetection, uint64_t now_ms)
{
    double span_s = (double)(now_ms - pdetection->judged_ms) / 1000;
    pdetection->judged_ms = now_ms;
    forget_idle_trends(pdetection, now_ms);
    FOR_EACH(trend, trend, &pdetection->trends)
    {
        advance_rates(trend, map_get(&pdetection->reporters, trend->leader), now_ms);
        trend->move_s =
            fmax(trend->move_s * fading(span_s, MOVE_S),
                 trend->moving_ms == 0 ? 0 : (double)(now_ms - trend->moving_ms) / 1000);
        follow(&trend->steady_rate, trend->arrival_rate, fading(span_s, RATE_S));
        for (struct usage *usage = trend->usages; usage < trend->usages + LAYER_COUNT; usage++) {
            advance_usage(usage, span_s, now_ms);
            usage->peak_load = usage->peak_steady_load = usage->steady_load_sum = 0;
            usage->busy_nodes = 0;
        }
    }
    FOR_EACH(reporter, reporter, &pdetection->reporters)
    {
        reporter->period_ms = 0;
        add_stints(pdetection, reporter);
    }
}

/* A stream goes no faster than its busiest node. Matchers that are more uneven than this are cut
 * again, and a ring cannot be. A load that fits on one node would not be uneven there. */
double trend_cost_s(const struct pdetection *pdetection, const struct trend *trend,
                    enum layer layer)
{
    static const double skew_max[LAYER_COUNT] = {BALANCE_UNEVEN, 2};
    const struct usage *usage = &trend->usages[layer];
    if (usage->events > 0 && usage->busy_s > 0) {
        double cost_s = usage->busy_s / usage->events;
        double beyond_one = fmin(fmax(trend->steady_rate * cost_s - 1, 0), 1);
        return cost_s * (1 + beyond_one * (fmin(usage->skew, skew_max[layer]) - 1));
    }
    bool is_untimed = usage->events == 0 && pdetection->service_rates[layer] > 0;
    return is_untimed ? 1 / pdetection->service_rates[layer] : 0;
}
