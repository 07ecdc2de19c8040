#include "controller/scaler/surplus.h"

#include "controller/scaler/billing.h"

/* Less paid time than this is not worth choosing by, so billing by the second decides nothing. */
enum {
    TIE_MS = 1000
};

static bool is_less_loaded(const struct fleet_node *node, const struct fleet_node *other)
{
    if (node->has_served != other->has_served) {
        return other->has_served;
    }
    return node->presence.load <= other->presence.load;
}

/* Quarantine, or a drain, would carry a node at the very end of its period into the next. */
static int64_t goes_at_ms(const struct fleet *fleet, const struct fleet_node *node)
{
    if (fleet->tuning.quarantine == QUARANTINE_ON) {
        return billing_release_ms(fleet, node, fleet->now_ms);
    }
    int64_t left_ms = billing_paid_left_ms(fleet, node);
    bool is_too_late = left_ms <= fleet->layers[node->layer].release_ms;
    return left_ms +
           (is_too_late ? (int64_t)(fleet->tuning.types[node->type].billing_s * 1000) : 0);
}

/* `node` is the younger. */
static bool goes_before(const struct fleet *fleet, const struct fleet_node *node,
                        const struct fleet_node *other)
{
    if (fleet->layers[node->layer].is_ordered) {
        return node_is_above(node, other);
    }
    if (!node->is_requested || !other->is_requested) {
        return !node->is_requested;
    }

    /* The policy counts on those that serve, so none stops doing so for one that cannot yet. */
    bool stops_serving = fleet->tuning.quarantine == QUARANTINE_OFF ||
                         fleet->tuning.quarantined != QUARANTINED_SERVE;
    if (stops_serving && node->has_served != other->has_served) {
        return other->has_served;
    }
    if (fleet->tuning.surplus == SURPLUS_COST_AWARE) {
        int64_t sooner_ms = goes_at_ms(fleet, other) - goes_at_ms(fleet, node);
        return llabs(sooner_ms) >= TIE_MS ? sooner_ms > 0 : is_less_loaded(node, other);
    }
    return fleet->tuning.surplus == SURPLUS_LOAD_AWARE ? is_less_loaded(node, other)
                                                       : fleet->tuning.surplus == SURPLUS_LAST_UP;
}

struct fleet_node *surplus_choose(const struct fleet *fleet, enum layer layer, size_t type)
{
    struct fleet_node *best = NULL;
    FLEET_FOREACH (node, fleet) {
        if (node->layer == layer && node->type == type && node->state <= NODE_SERVING &&
            !node->is_missing && (best == NULL || goes_before(fleet, node, best))) {
            best = node;
        }
    }
    return best;
}

static bool is_worth_more(const struct fleet *fleet, const struct fleet_node *node,
                          const struct fleet_node *other)
{
    if (node->layer == other->layer && fleet->layers[node->layer].is_ordered) {
        return node_is_above(other, node);
    }
    if (node->has_served != other->has_served) {
        return node->has_served;
    }
    return billing_paid_left_ms(fleet, node) > billing_paid_left_ms(fleet, other);
}

struct fleet_node *surplus_choose_restored(const struct fleet *fleet, enum layer layer, size_t type)
{
    struct fleet_node *best = NULL;
    FLEET_FOREACH (node, fleet) {
        if (node->layer == layer && node->type == type && node->state == NODE_QUARANTINED &&
            !node->is_missing && (best == NULL || is_worth_more(fleet, node, best))) {
            best = node;
        }
    }
    return best;
}

struct fleet_node *surplus_choose_evicted(const struct fleet *fleet, enum layer layer)
{
    struct fleet_node *worst = NULL;
    FLEET_FOREACH (node, fleet) {
        if ((node->layer == layer || layer == LAYER_COUNT) && node->state == NODE_QUARANTINED &&
            fleet->layers[node->layer].is_listed && !fleet_has_above(fleet, node, NODE_DRAINING) &&
            (worst == NULL || is_worth_more(fleet, worst, node))) {
            worst = node;
        }
    }
    return worst;
}
