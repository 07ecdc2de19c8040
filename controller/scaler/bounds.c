#include "controller/scaler/bounds.h"

#include "controller/scaler/billing.h"

const char *bound_name(enum bound bound)
{
    static const char *const names[] = {
        [BOUND_NONE] = "",
        [BOUND_SILENCE] = "missing samples",
        [BOUND_USEFUL] = "what the streams can use",
        [BOUND_HAND] = "the nodes started by hand",
        [BOUND_MIN] = "min-nodes",
        [BOUND_MAX] = "max-nodes",
        [BOUND_BUDGET] = "the budget",
    };
    return names[bound];
}

/* Gives up growth before any node that is there already. NODE_TYPES_MAX if nothing can go. */
static size_t type_to_trim(const struct fleet *fleet, enum layer layer, const struct wish *wish,
                           enum bound bound)
{
    size_t chosen = NODE_TYPES_MAX;
    for (size_t type = 0; type < fleet->tuning.type_count; type++) {
        uint32_t count = wish->plan.counts[type];
        bool helps = bound != BOUND_BUDGET || fleet->tuning.types[type].hour_price > 0;
        bool has_growth = chosen < NODE_TYPES_MAX && wish->plan.counts[chosen] > wish->held[chosen];
        if (helps && count > (type == 0 ? fleet->layers[layer].by_hand : 0) &&
            (count > wish->held[type] || !has_growth)) {
            chosen = type;
        }
    }
    return chosen;
}

static bool trim(const struct fleet *fleet, enum layer layer, struct wish *wish, enum bound bound)
{
    size_t type = type_to_trim(fleet, layer, wish, bound);
    if (type == NODE_TYPES_MAX) {
        return false;
    }
    wish->plan.counts[type]--;
    wish->bound = bound;
    return true;
}

static void trim_to(const struct fleet *fleet, enum layer layer, struct wish *wish, uint32_t most,
                    enum bound bound)
{
    while (counts_sum(wish->plan.counts) > most && trim(fleet, layer, wish, bound)) {
    }
}

static void raise_to(struct wish *wish, size_t type, uint32_t least, enum bound bound)
{
    if (wish->plan.counts[type] < least) {
        wish->plan.counts[type] = least;
        wish->bound = bound;
    }
}

static void bind_layer(const struct fleet *fleet, enum layer id, struct wish *wish)
{
    const struct fleet_layer *layer = &fleet->layers[id];
    const struct findings *findings = &layer->findings;
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        if (layer->pin == 0 && findings->silent_nodes > 0) {
            raise_to(wish, type, wish->held[type], BOUND_SILENCE);
        }
    }
    raise_to(wish, 0, layer->by_hand, BOUND_HAND);
    if (layer->pin == 0 && findings->useful_nodes > 0) {
        trim_to(fleet, id, wish, MAX(findings->useful_nodes, counts_sum(wish->held)), BOUND_USEFUL);
    }
    uint32_t others = counts_sum(wish->plan.counts) - wish->plan.counts[0];
    raise_to(wish, 0, fleet->tuning.nodes_min - MIN(others, fleet->tuning.nodes_min), BOUND_MIN);
    trim_to(fleet, id, wish, fleet->tuning.nodes_max, BOUND_MAX);
}

/* The layer with the higher figure gives up a node for the budget: first growth that is optional,
 * then other nodes that are, and last what a pin or min-nodes asks for. */
static int64_t readiness_to_give(const struct fleet *fleet, enum layer layer,
                                 const struct wish *wish)
{
    if (type_to_trim(fleet, layer, wish, BOUND_BUDGET) == NODE_TYPES_MAX) {
        return -1;
    }
    uint32_t size = counts_sum(wish->plan.counts);
    bool is_optional = size > MAX(fleet->layers[layer].pin, fleet->tuning.nodes_min);
    bool grows = billing_hour_cost(fleet, layer, wish->plan.counts) >
                 billing_hour_cost(fleet, layer, wish->held);
    return ((int64_t)(2 * is_optional + grows) << 32) + size;
}

static bool fits_budget(const struct fleet *fleet, const struct wish wishes[LAYER_COUNT])
{
    double hour_cost = 0;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        hour_cost += billing_hour_cost(fleet, layer, wishes[layer].plan.counts);
    }
    return billing_fits_budget(&fleet->tuning, hour_cost);
}

void bounds_apply(const struct fleet *fleet, struct wish wishes[LAYER_COUNT])
{
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        bind_layer(fleet, layer, &wishes[layer]);
    }
    for (bool can_trim = true; can_trim && !fits_budget(fleet, wishes);) {
        enum layer giver = LAYER_SEQUENCERS;
        if (readiness_to_give(fleet, LAYER_MATCHERS, &wishes[LAYER_MATCHERS]) >
            readiness_to_give(fleet, giver, &wishes[giver])) {
            giver = LAYER_MATCHERS;
        }
        can_trim = trim(fleet, giver, &wishes[giver], BOUND_BUDGET);
    }
}

static enum status check_pin(const struct tuning *tuning, enum layer layer, uint32_t pin,
                             struct error *error)
{
    bool is_low = pin < tuning->nodes_min;
    if (pin == 0 || (!is_low && pin <= tuning->nodes_max)) {
        return STATUS_OK;
    }
    return FAIL(error, STATUS_INVALID, "a pin of %u %s is %s, which is %u; change one of them", pin,
                layer_name(layer), is_low ? "below min-nodes" : "above max-nodes",
                is_low ? tuning->nodes_min : tuning->nodes_max);
}

enum status bounds_check_pins(const struct fleet *fleet, const struct tuning *tuning,
                              const uint32_t pins[LAYER_COUNT], struct error *error)
{
    double hour_cost = 0;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (check_pin(tuning, layer, pins[layer], error) != STATUS_OK) {
            return STATUS_INVALID;
        }
        uint32_t least = MAX(pins[layer], tuning->nodes_min);
        hour_cost +=
            (least - MIN(least, fleet->layers[layer].by_hand)) * tuning->types[0].hour_price;
    }
    if (billing_fits_budget(tuning, hour_cost)) {
        return STATUS_OK;
    }
    return FAIL(error, STATUS_INVALID,
                "the nodes that pins and min-nodes ask for cost %g an hour, but budget is %g; "
                "change one of them",
                hour_cost, tuning->hour_budget);
}
