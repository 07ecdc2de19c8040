#include "controller/scaler/quarantine.h"

#include "controller/scaler/billing.h"
#include "controller/scaler/surplus.h"

enum {
    DRAIN_MS_MAX = 10 * 60 * 1000
};

static void drain(struct fleet *fleet, struct fleet_node *node, const char *reason)
{
    fleet_move(fleet, node, NODE_DRAINING);
    node->is_release_timed = node->has_served;
    fleet_tell_of(fleet, node, "drain", "%s", reason);
}

static bool set_aside(struct fleet *fleet, enum layer layer, size_t type)
{
    struct fleet_node *node = surplus_choose(fleet, layer, type);
    if (node == NULL || (node->is_requested && !fleet->layers[layer].has_listed_a_node)) {
        return false;
    }
    if (!node->is_requested) {
        fleet_remove(fleet, node);
    } else if (fleet->tuning.quarantine == QUARANTINE_OFF) {
        drain(fleet, node, "it is surplus");
    } else {
        fleet_move(fleet, node, NODE_QUARANTINED);
        fleet->layers[node->layer].totals.quarantines++;
        int64_t stay_ms = billing_release_ms(fleet, node, fleet->now_ms) - fleet->now_ms;
        fleet_tell_of(fleet, node, "quarantine", "it is surplus, and is kept for %.0f s",
                      (double)MAX(stay_ms, 0) / 1000);
    }
    return true;
}

static bool restore(struct fleet *fleet, enum layer layer, size_t type)
{
    struct fleet_node *node = surplus_choose_restored(fleet, layer, type);
    if (node == NULL) {
        return false;
    }
    fleet_move(fleet, node, node->has_served ? NODE_SERVING : NODE_STARTING);
    fleet->layers[layer].totals.restores++;
    fleet_tell_of(fleet, node, "restore", "it is needed again, with %.0f s still paid for",
                  (double)billing_paid_left_ms(fleet, node) / 1000);
    return true;
}

/* A node started above one that is leaving would keep it from being stopped. */
static bool is_top_leaving(const struct fleet *fleet, enum layer layer)
{
    FLEET_FOREACH (node, fleet) {
        if (node->layer == layer && node_is_leaving(node) &&
            !fleet_has_above(fleet, node, NODE_DRAINING)) {
            return true;
        }
    }
    return false;
}

static bool may_start(const struct fleet *fleet, enum layer id, size_t type)
{
    const struct fleet_layer *layer = &fleet->layers[id];
    if ((layer->failed_starts > 0 && fleet->now_ms < layer->start_after_ms) ||
        (layer->is_ordered && is_top_leaving(fleet, id)) || fleet->nodes.count >= FLEET_NODES_MAX) {
        return false;
    }
    struct tally own = fleet_tally(fleet, id);
    double hour_cost = own.hour_cost + fleet_tally(fleet, layer_other(id)).hour_cost;
    return layer->by_hand + own.running < fleet->tuning.nodes_max &&
           billing_fits_budget(&fleet->tuning, hour_cost + fleet->tuning.types[type].hour_price);
}

static const struct presence *find_presence(const struct presence *presences, size_t count,
                                            const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(presences[i].name, name) == 0) {
            return &presences[i];
        }
    }
    return NULL;
}

static bool start(struct fleet *fleet, enum layer layer, size_t type,
                  const struct presence *presences, size_t count)
{
    if (!may_start(fleet, layer, type)) {
        return false;
    }
    for (uint32_t number = 0;; number++) {
        char name[NODE_NAME_BYTES];
        fleet_write_name(fleet, layer, number, name);
        if (fleet_find(fleet, name) != NULL) {
            continue;
        }
        const struct presence *holder = find_presence(presences, count, name);
        if (holder == NULL) {
            fleet_owe_call(fleet, fleet_add(fleet, layer, type, name));
            return true;
        }
        /* Ordered nodes leave no gaps, so wait for the last of that name to fade. */
        if (fleet->layers[layer].is_ordered && holder->duty == DUTY_DRAIN) {
            return false;
        }
    }
}

/* After failures a node in quarantine can lie below one that stays, and could never go. */
static bool has_buried(const struct fleet *fleet, enum layer layer, size_t type)
{
    if (!fleet->layers[layer].is_ordered) {
        return false;
    }
    const struct fleet_node *lowest = surplus_choose_restored(fleet, layer, type);
    const struct fleet_node *highest = surplus_choose(fleet, layer, type);
    return lowest != NULL && highest != NULL && node_is_above(highest, lowest);
}

static void resize(struct fleet *fleet, enum layer layer, const struct presence *presences,
                   size_t count)
{
    struct tally tally = fleet_tally(fleet, layer);
    for (size_t type = 0; type < fleet->tuning.type_count; type++) {
        uint32_t wanted = fleet->layers[layer].wanted[type];
        uint32_t size = tally.serving[type] + tally.starting[type];
        size += has_buried(fleet, layer, type) && restore(fleet, layer, type);
        while (size > wanted && set_aside(fleet, layer, type)) {
            size--;
        }
        while (size < wanted &&
               (restore(fleet, layer, type) || start(fleet, layer, type, presences, count))) {
            size++;
        }
    }
}

static bool evict(struct fleet *fleet, enum layer layer, const char *reason)
{
    struct fleet_node *node = surplus_choose_evicted(fleet, layer);
    if (node != NULL) {
        drain(fleet, node, reason);
    }
    return node != NULL;
}

/* Quarantine has only the room that the wanted nodes leave. */
static bool make_room(struct fleet *fleet)
{
    uint32_t sizes[LAYER_COUNT] = {0};
    double hour_cost = 0;
    FLEET_FOREACH (node, fleet) {
        if (node->state == NODE_QUARANTINED) {
            sizes[node->layer]++;
            hour_cost += fleet->tuning.types[node->type].hour_price;
        }
    }
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        const uint32_t *wanted = fleet->layers[layer].wanted;
        if (sizes[layer] + counts_sum(wanted) > fleet->tuning.nodes_max &&
            evict(fleet, layer, "max-nodes leaves no room for it")) {
            return true;
        }
        hour_cost += billing_hour_cost(fleet, layer, wanted);
    }
    return !billing_fits_budget(&fleet->tuning, hour_cost) &&
           evict(fleet, LAYER_COUNT, "the budget leaves no room for it");
}

static void follow_quarantine(struct fleet *fleet, struct fleet_node *node)
{
    /* To take away a node that serves is to scale down, which missing samples must not do. */
    const struct fleet_layer *layer = &fleet->layers[node->layer];
    bool is_held = layer->findings.silent_nodes > 0 && layer->pin == 0 && node->has_served &&
                   fleet->tuning.quarantined == QUARANTINED_SERVE;
    bool is_over = fleet->tuning.quarantine == QUARANTINE_OFF ||
                   fleet->now_ms >= billing_release_ms(fleet, node, node->state_since_ms);
    if (is_over && !is_held && !fleet_has_above(fleet, node, NODE_DRAINING)) {
        drain(fleet, node, "its quarantine is over");
    }
}

static bool is_drained(const struct fleet *fleet, const struct fleet_node *node)
{
    if (!node->is_present) {
        return fleet->now_ms >= node->trusted_to_ms;
    }
    return node->presence.duty == DUTY_DRAIN && !node->presence.has_work;
}

static void follow_drain(struct fleet *fleet, struct fleet_node *node)
{
    /* The drain begins once it is stored. */
    if (node->version > fleet->stored_version) {
        node->state_since_ms = fleet->now_ms;
    }
    /* One that is drained below a node that serves is of no more use than one that has failed. */
    bool is_lost = node->is_dismissed || fleet_has_above(fleet, node, NODE_QUARANTINED);
    if (!is_lost && fleet_has_above(fleet, node, NODE_STATE_COUNT)) {
        return;
    }
    bool awaits_heir =
        node->is_dismissed && counts_sum(fleet_tally(fleet, node->layer).starting) > 0;
    bool is_late =
        fleet->now_ms >=
        MAX(node->state_since_ms, fleet->layers[node->layer].listed_first_ms) + DRAIN_MS_MAX;
    if (is_late && !is_drained(fleet, node)) {
        node->is_release_timed = false;
        fleet_tell_of(fleet, node, "warning", "it has not drained in %d minutes, and is stopped",
                      DRAIN_MS_MAX / 60000);
    }
    if (is_late || (is_drained(fleet, node) && !awaits_heir)) {
        fleet_move(fleet, node, NODE_STOPPING);
    }
}

void quarantine_execute(struct fleet *fleet, const struct presence *presences, size_t count)
{
    if (fleet->layers[LAYER_MATCHERS].may_have_stray ||
        fleet->layers[LAYER_SEQUENCERS].may_have_stray) {
        return;
    }
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (fleet->layers[layer].is_listed) {
            resize(fleet, layer, presences, count);
        }
    }
    while (make_room(fleet)) {
    }
    FLEET_FOREACH (node, fleet) {
        if (node->state == NODE_QUARANTINED && fleet->layers[node->layer].is_listed) {
            follow_quarantine(fleet, node);
        }
        if (node->state == NODE_DRAINING && fleet->layers[node->layer].is_listed) {
            follow_drain(fleet, node);
        }
    }
}
