#include "controller/scaler/billing.h"

#include <math.h>

#define HOUR_MS 3600e3

/* So that three nodes at 0.1 fit a budget of 0.3. */
#define BUDGET_SLACK 1e-9

/* A drain may be slower than the last. An hour's period gives up a minute for that. */
enum {
    MARGINS_IN_PERIOD = 60
};

static int64_t paid_to_ms(const struct fleet *fleet, const struct fleet_node *node, int64_t at_ms)
{
    const struct node_type *type = &fleet->tuning.types[node->type];
    int64_t period_ms = llround(type->billing_s * 1000);
    int64_t periods = (MAX(at_ms - node->born_ms, 1) + period_ms - 1) / period_ms;
    int64_t least_ms = MAX(llround(type->billing_minimum_s * 1000), node->paid_ms);
    return node->born_ms + MAX(periods * period_ms, least_ms);
}

void billing_charge(struct fleet *fleet, struct fleet_node *node)
{
    if (!node->is_requested || fleet->now_ms < node->born_ms + node->paid_ms) {
        return;
    }
    int64_t paid_ms = paid_to_ms(fleet, node, fleet->now_ms) - node->born_ms;
    fleet->layers[node->layer].totals.cost +=
        (double)(paid_ms - node->paid_ms) / HOUR_MS * fleet->tuning.types[node->type].hour_price;
    node->paid_ms = paid_ms;
}

int64_t billing_paid_left_ms(const struct fleet *fleet, const struct fleet_node *node)
{
    return node->is_requested ? paid_to_ms(fleet, node, fleet->now_ms) - fleet->now_ms : 0;
}

int64_t billing_release_ms(const struct fleet *fleet, const struct fleet_node *node,
                           int64_t since_ms)
{
    const struct node_type *type = &fleet->tuning.types[node->type];
    int64_t margin_ms = MAX(llround(type->billing_s * 1000) / MARGINS_IN_PERIOD, SAMPLE_EVERY_MS);
    int64_t release_ms = fleet->layers[node->layer].release_ms;
    int64_t stay_ms = MAX(llround(type->startup_s * 1000), release_ms);

    /* Where periods are short, no paid time is left for the release to happen in. */
    stay_ms += type->billing_s * 1000 <= (double)stay_ms ? release_ms : 0;
    return paid_to_ms(fleet, node, MAX(since_ms + stay_ms, fleet->now_ms)) - release_ms - margin_ms;
}

double billing_hour_cost(const struct fleet *fleet, enum layer layer,
                         const uint32_t counts[NODE_TYPES_MAX])
{
    double cost = 0;
    for (size_t type = 0; type < fleet->tuning.type_count; type++) {
        uint32_t unpaid = type == 0 ? MIN(fleet->layers[layer].by_hand, counts[0]) : 0;
        cost += (counts[type] - unpaid) * fleet->tuning.types[type].hour_price;
    }
    return cost;
}

bool billing_fits_budget(const struct tuning *tuning, double hour_cost)
{
    return tuning->hour_budget == 0 || hour_cost <= tuning->hour_budget * (1 + BUDGET_SLACK);
}
