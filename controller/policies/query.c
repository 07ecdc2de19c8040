#include "controller/policies/query.h"

#include <math.h>

/* Even this is more than the largest layer could make up for. */
#define RATIO_MAX (10.0 * NODES_MAX)

enum status query_check(const void *settings, struct error *error)
{
    return tiers_check(((const struct query_settings *)settings)->tiers, error);
}

bool query_ends(const struct query_settings *settings, struct period *period,
                const struct situation *situation, struct query *query)
{
    struct means means;
    if (!period_add(period, situation, settings->interval_s, &means)) {
        return false;
    }
    const struct findings *findings = &situation->findings;
    double left_node_s = findings->waiting_s * MAX(working_nodes(situation), 1);
    if (findings->service_rate > 0) {
        left_node_s = fmax(left_node_s, findings->backlog / findings->service_rate);
    }
    uint32_t size = MIN(MAX(situation_size(situation), 1), NODES_MAX);
    double latency_s = (means.busy_nodes * settings->interval_s + left_node_s) / size;
    *query = (struct query){
        .arrival_rate = means.arrival_rate,
        .size = size,
        .ratio = fmin(latency_s / settings->promise_s, RATIO_MAX),
    };
    return true;
}

bool query_ends_and_counts(const struct query_settings *settings, struct period *period,
                           const struct situation *situation, struct query *query)
{
    return query_ends(settings, period, situation, query) &&
           !(situation->starting > 0 && query->ratio > 1);
}

uint32_t query_closest_tier(const struct tiers *tiers, double fixed, double shared)
{
    uint32_t best = tiers->sizes[0];
    for (size_t i = 1; i < tiers->count; i++) {
        if (fabs(fixed + shared / tiers->sizes[i] - 1) < fabs(fixed + shared / best - 1)) {
            best = tiers->sizes[i];
        }
    }
    return best;
}

void query_window_add(struct query_window *window, double value)
{
    window->values[window->count++ % QUERY_WINDOW_MAX] = value;
}

double query_window_mean(const struct query_window *window, uint32_t length)
{
    uint64_t count = MIN(length, window->count);
    double mean = 0;
    for (uint64_t back = 1; back <= count; back++) {
        mean += window->values[(window->count - back) % QUERY_WINDOW_MAX] / (double)count;
    }
    return mean;
}
