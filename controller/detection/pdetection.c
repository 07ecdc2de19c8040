#include <math.h>

#include "controller/detection/widths.h"
#include "proto/base/must.h"

/* Shares of a node's time. A backlog is a layer's doing if one of the stream's nodes there is full,
 * or is its busiest. If even that one is slack, something has stalled, and no node would help. */
#define FULL 0.85
#define SLACK 0.4

#define HOT_SPOT_MEAN 0.7 /* Of the busiest node's load. */
#define OVERLOADED_WAITING_S 0.5
#define BLAME_S 10.0
#define DRAIN_S 5.0 /* About what a policy allows for a backlog. */

struct pdetection *pdetection_new(const struct pdetection_config *config)
{
    struct pdetection *pdetection = must_allocate(sizeof *pdetection);
    pdetection->config = *config;
    return pdetection;
}

void pdetection_free(struct pdetection *pdetection)
{
    if (pdetection == NULL) {
        return;
    }
    for (struct reporter *one; (one = map_next(&pdetection->reporters, &(size_t){0})) != NULL;) {
        pdetection_forget(pdetection, one->id);
    }
    FOR_EACH(trend, trend, &pdetection->trends)
    {
        free(trend);
    }
    map_release(&pdetection->reporters);
    map_release(&pdetection->trends);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        ARRAY_RELEASE(&pdetection->demands[layer]);
    }
    free(pdetection);
}

static void judge_nodes(struct pdetection *pdetection, enum layer layer, uint64_t now_ms,
                        struct findings *findings)
{
    struct spread *spread = &pdetection->spreads[layer];
    *spread = (struct spread){.hot_ms = spread->hot_ms};
    uint32_t count = 0;
    double load = 0;
    double steady_load = 0;
    FOR_EACH(reporter, reporter, &pdetection->reporters)
    {
        if (reporter_is_silent(reporter, now_ms)) {
            findings->silent_nodes++;
        } else if ((reporter->layers & 1U << layer) != 0) {
            count++;
            load += fmin(reporter->loads[layer], 1);
            steady_load += reporter->steady_loads[layer];
            if (spread->busiest == NULL ||
                reporter->steady_loads[layer] > spread->busiest->steady_loads[layer]) {
                spread->busiest = reporter;
            }
        }
    }
    if (spread->busiest != NULL) {
        double most = spread->busiest->steady_loads[layer];
        findings->utilisation = load / count;
        findings->has_hot_spot = most >= FULL && steady_load / count < HOT_SPOT_MEAN * most;
    }
}

static bool is_holding_up(const struct trend *trend, enum layer layer)
{
    const struct usage *own = &trend->usages[layer];
    const struct usage *other = &trend->usages[layer_other(layer)];
    bool has_stalled = own->peak_load < SLACK && trend->oldest_s > OVERLOADED_WAITING_S;
    return own->peak_steady_load >= FULL ||
           (own->peak_steady_load >= FULL * other->peak_steady_load && !has_stalled);
}

/* The most events a second that the layer could serve, where a pin or too few subscribers keep the
 * stream from spreading. */
static double ceiling_of(const struct pdetection *pdetection, const struct trend *trend,
                         enum layer layer)
{
    uint32_t most = trend->usages[layer].most;
    double cost_s = trend_cost_s(pdetection, trend, layer);
    return most > 0 && most < OWNERS_MAX && cost_s > 0 ? most / cost_s : INFINITY;
}

/* What a new cut or a wider stream would mend calls for no node. Nor does the backlog that builds
 * up while the last ones load their filters. Such a backlog stops counting only by degrees, or the
 * nodes that were bought for it would go each time that the blame shifts. */
static struct demand blame(const struct trend *trend, enum layer layer, const struct supply *supply,
                           bool has_hot_spot)
{
    const struct usage *usage = &trend->usages[layer];
    bool can_widen = usage->nodes < MIN(supply->nodes, usage->most);
    bool can_be_cut = layer == LAYER_MATCHERS && usage->nodes > 1;
    struct demand demand = {trend->arrival_rate, trend->backlog,
                            fmax(trend->waiting_s, trend->served_rate > 0 ? 0 : trend->oldest_s)};
    if (trend->moving_ms != 0 || (has_hot_spot && (can_widen || can_be_cut)) ||
        !is_holding_up(trend, layer)) {
        double kept = trend->moving_ms != 0 ? 1 : 1 - SAMPLE_EVERY_MS / (1000 * BLAME_S);
        demand.backlog = fmin(demand.backlog, kept * usage->held.backlog);
        demand.waiting_s = fmin(demand.waiting_s, kept * usage->held.waiting_s);
    }
    return demand;
}

/* No node is worth having to drain a backlog sooner than its filters could move, or faster than
 * either layer could go. */
static struct demand discount(const struct pdetection *pdetection, const struct trend *trend,
                              enum layer layer, struct demand demand)
{
    double own = ceiling_of(pdetection, trend, layer);
    double other = ceiling_of(pdetection, trend, layer_other(layer));
    double spare_rate = fmax(fmin(own, other) - demand.arrival_rate, 0);
    double backlog =
        fmin(demand.backlog * DRAIN_S / fmax(trend->move_s, DRAIN_S), spare_rate * DRAIN_S);
    if (other < own && demand.backlog > 0) {
        demand.waiting_s *= backlog / demand.backlog;
    }
    return (struct demand){fmin(demand.arrival_rate, own), backlog, demand.waiting_s};
}

static void judge_streams(struct pdetection *pdetection, enum layer layer,
                          const struct supply *supply, struct findings *findings)
{
    double timed_events = 0;
    double timed_s = 0;
    double waiting_weight = 0;
    pdetection->demands[layer].count = 0;
    FOR_EACH(trend, trend, &pdetection->trends)
    {
        struct usage *usage = &trend->usages[layer];
        usage->held = blame(trend, layer, supply, findings->has_hot_spot);
        struct demand demand = discount(pdetection, trend, layer, usage->held);
        double cost_s = trend_cost_s(pdetection, trend, layer);
        double weight = trend->steady_rate + demand.backlog;
        if (trend->arrival_rate + trend->served_rate + trend->backlog == 0 && weight < 1) {
            continue;
        }
        findings->has_cramped_stream |= usage->most > 0 && usage->nodes >= usage->most &&
                                        usage->held.waiting_s > OVERLOADED_WAITING_S;
        MUST(ARRAY_PUSH(&pdetection->demands[layer], demand));
        findings->useful_nodes += usage->most > 0 ? usage->most : OWNERS_MAX;
        findings->all_backlog += trend->backlog;
        findings->arrival_rate += demand.arrival_rate;
        findings->served_rate += trend->served_rate;
        findings->backlog += demand.backlog;
        findings->stored_bytes += trend->backlog_bytes;
        findings->waiting_s += demand.waiting_s * fmax(trend->served_rate, 1);
        waiting_weight += fmax(trend->served_rate, 1);
        timed_events += cost_s > 0 ? weight : 0;
        timed_s += weight * cost_s;
    }
    if (timed_s > 0) {
        pdetection->service_rates[layer] = timed_events / timed_s;
    }
    findings->service_rate = pdetection->service_rates[layer];
    findings->waiting_s /= fmax(waiting_weight, 1);
    findings->demands = pdetection->demands[layer].items;
    findings->demand_count = pdetection->demands[layer].count;
    findings->is_overloaded =
        findings->waiting_s > OVERLOADED_WAITING_S || timed_s > fmax(supply->nodes, 1);
}

void pdetection_judge(struct pdetection *pdetection, const struct supply supplies[LAYER_COUNT],
                      uint64_t now_ms, struct findings findings[LAYER_COUNT])
{
    trends_advance(pdetection, now_ms);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        findings[layer] = (struct findings){0};
        judge_nodes(pdetection, layer, now_ms, &findings[layer]);
        judge_streams(pdetection, layer, &supplies[layer], &findings[layer]);
    }
    widths_advance(pdetection, supplies, findings, now_ms);
}
