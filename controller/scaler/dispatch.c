#include "controller/scaler/dispatch.h"

#include <stdio.h>

#include "controller/scaler/billing.h"

enum {
    LIST_EVERY_MS = 30 * 1000,
    LIST_LOCAL_EVERY_MS = 1000, /* It costs nothing, and shows a child that died as it began. */
    RETRY_MS_MAX = 60 * 1000
};

static void begin_life(struct fleet *fleet, struct fleet_node *node)
{
    node->is_requested = node->is_timed = true;
    node->born_ms = fleet->now_ms;
    billing_charge(fleet, node);
    fleet->layers[node->layer].totals.starts++;
    fleet_tell_of(fleet, node, "start", "of type %s, by the %s driver",
                  fleet->tuning.types[node->type].name, fleet->config.driver.name);
}

static void call_for(struct fleet *fleet, struct fleet_node *node)
{
    struct driver_call call = {.verb = DRIVER_STOP, .layer = node->layer};
    memcpy(call.name, node->name, sizeof call.name);
    if (node->state != NODE_STOPPING) {
        call.verb = DRIVER_START;
        memcpy(call.type, fleet->tuning.types[node->type].name, sizeof call.type);
    }
    if (!node->is_requested) {
        begin_life(fleet, node);
    }
    node->owes_call = false;
    node->awaits_answer = true;
    node->awaited = call.verb;
    node->called_ms = fleet->now_ms;
    fleet->config.driver.submit(fleet->config.driver.host, &call);
}

static void ask_for_list(struct fleet *fleet, enum layer layer)
{
    /* A list says nothing of a node whose start is still under way. */
    FLEET_FOREACH (node, fleet) {
        if (node->layer == layer) {
            node->is_due_in_list = !node->owes_call && !node->awaits_answer;
        }
    }
    fleet->layers[layer].awaits_list = true;
    fleet->layers[layer].list_at_ms =
        fleet->now_ms + (fleet->config.driver.is_local ? LIST_LOCAL_EVERY_MS : LIST_EVERY_MS);
    fleet->config.driver.submit(fleet->config.driver.host,
                                &(struct driver_call){.verb = DRIVER_LIST, .layer = layer});
}

void dispatch_calls(struct fleet *fleet)
{
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (!fleet->layers[layer].awaits_list && fleet->now_ms >= fleet->layers[layer].list_at_ms) {
            ask_for_list(fleet, layer);
        }
    }
    FLEET_FOREACH (node, fleet) {
        /* Storing the record again proves that this is still the controller. */
        if (node->failed_stops > 0 && !node->owes_call && !node->awaits_answer &&
            fleet->now_ms >= node->retry_ms) {
            fleet_owe_call(fleet, node);
        }
        if (node->owes_call && !node->awaits_answer && node->version <= fleet->stored_version &&
            fleet->layers[node->layer].is_listed) {
            call_for(fleet, node);
        }
    }
}

/* The first, second, fourth and so on, so that one fault does not fill the history. */
static bool is_worth_telling(uint32_t failures)
{
    return (failures & (failures - 1)) == 0;
}

static void take_start(struct fleet *fleet, struct fleet_node *node, const struct error *failure)
{
    if (failure == NULL) {
        fleet->layers[node->layer].list_at_ms = fleet->now_ms;
    } else if (node->state != NODE_STOPPING) {
        char reason[HISTORY_REASON_BYTES];
        snprintf(reason, sizeof reason, "its start failed: %.*s", (int)sizeof reason - 20,
                 failure->message);
        fleet_fail(fleet, node, reason);
    }
}

static void take_stop(struct fleet *fleet, struct fleet_node *node, const struct error *failure)
{
    struct fleet_layer *layer = &fleet->layers[node->layer];
    if (failure != NULL) {
        layer->totals.failures++;
        node->retry_ms = fleet->now_ms + back_off_ms(++node->failed_stops, RETRY_MS_MAX);
        if (is_worth_telling(node->failed_stops)) {
            fleet_tell_of(fleet, node, "failure", "its stop failed, and will be tried again: %s",
                          failure->message);
        }
        return;
    }
    /* To expect too slow a release costs seconds, and too quick a one costs a period. */
    if (node->is_release_timed && node->failed_stops == 0) {
        int64_t took_ms = fleet->now_ms - node->state_since_ms;
        layer->release_ms = MAX(took_ms, (layer->release_ms + took_ms) / 2);
    }
    /* A StatefulSet makes any pod but its last anew. */
    if (fleet_has_above(fleet, node, NODE_STATE_COUNT)) {
        layer->may_have_stray = true;
        layer->list_at_ms = fleet->now_ms;
    }
    layer->totals.stops++;
    fleet_tell_of(fleet, node, "stop", "it is gone, after %.0f s",
                  (double)(fleet->now_ms - node->born_ms) / 1000);
    fleet_remove(fleet, node);
}

/* Returns NULL for a node that is not ours. */
static struct fleet_node *find_or_adopt(struct fleet *fleet, enum layer layer, const char *name)
{
    struct fleet_node *node = fleet_find(fleet, name);
    if (node != NULL) {
        return node->layer == layer ? node : NULL;
    }
    if (!fleet_owns_name(fleet, layer, name) || fleet->nodes.count >= FLEET_NODES_MAX) {
        return NULL;
    }
    node = fleet_add(fleet, layer, 0, name);
    node->is_requested = true;
    node->called_ms = fleet->now_ms;
    fleet_tell_of(fleet, node, "adopt", "the driver lists it");
    return node;
}

/* Goes on with a node from the last controller's record. */
static void take_over(struct fleet *fleet, struct fleet_node *node)
{
    bool is_unlisted = node->is_due_in_list;
    if (is_unlisted && fleet->config.driver.is_local) {
        fleet_tell_of(fleet, node, "stop", "it went with the last controller");
        fleet_remove(fleet, node);
        return;
    }
    node->trusted_to_ms = fleet->now_ms + TAKEOVER_GRACE_MS;
    node->is_missing = false;
    if (node->state == NODE_STOPPING || (!node->has_served && !node_is_leaving(node))) {
        node->is_due_in_list = false;
        fleet_owe_call(fleet, node);
    }
}

static void note_listed(struct fleet *fleet, const struct driver_answer *answer)
{
    enum layer layer = answer->call.layer;
    for (size_t i = 0; i < answer->node_count; i++) {
        const struct listed_node *listed = &answer->nodes[i];
        struct fleet_node *node = find_or_adopt(fleet, layer, listed->name);
        if (node != NULL) {
            node->is_due_in_list = false;
            node->has_order = listed->has_order;
            node->order = listed->order;
            fleet->layers[layer].has_listed_a_node = true;
            fleet->layers[layer].is_ordered = listed->has_order;
        }
    }
}

static void take_list(struct fleet *fleet, const struct driver_answer *answer)
{
    struct fleet_layer *layer = &fleet->layers[answer->call.layer];
    size_t known = fleet->nodes.count;
    note_listed(fleet, answer);
    for (size_t i = known; !layer->is_listed && i-- > 0;) {
        if (fleet->nodes.items[i].layer == answer->call.layer) {
            take_over(fleet, &fleet->nodes.items[i]);
        }
    }
    FLEET_FOREACH (node, fleet) {
        if (node->layer != answer->call.layer || !node->is_due_in_list) {
            continue;
        }
        if (node->state == NODE_DRAINING) {
            fleet_move(fleet, node, NODE_STOPPING);
        } else if (node->state != NODE_STOPPING) {
            fleet_fail(fleet, node, "the driver no longer lists it");
        }
    }
    layer->listed_first_ms = layer->is_listed ? layer->listed_first_ms : fleet->now_ms;
    layer->is_listed = true;
    layer->failed_lists = 0;
}

static void take_failed_list(struct fleet *fleet, enum layer id, const struct error *failure)
{
    struct fleet_layer *layer = &fleet->layers[id];
    layer->totals.failures++;
    layer->list_at_ms = fleet->now_ms + back_off_ms(++layer->failed_lists, RETRY_MS_MAX);
    if (is_worth_telling(layer->failed_lists)) {
        fleet_tell(fleet, id, "failure", "the driver could not list its nodes%s: %s",
                   layer->is_listed ? "" : ", so none is started or stopped yet", failure->message);
    }
}

void dispatch_take_answer(struct fleet *fleet, const struct driver_answer *answer)
{
    const struct driver_call *call = &answer->call;
    if (call->verb == DRIVER_LIST && fleet->layers[call->layer].awaits_list) {
        fleet->layers[call->layer].awaits_list = false;
        fleet->layers[call->layer].may_have_stray = false;
        if (answer->failure == NULL) {
            take_list(fleet, answer);
        } else {
            take_failed_list(fleet, call->layer, answer->failure);
        }
        return;
    }
    /* A driver may outlive a scaler, and answer the calls of the last. */
    struct fleet_node *node = fleet_find(fleet, call->name);
    if (node == NULL || !node->awaits_answer || node->awaited != call->verb) {
        return;
    }
    node->awaits_answer = false;
    if (call->verb == DRIVER_START) {
        take_start(fleet, node, answer->failure);
    } else {
        take_stop(fleet, node, answer->failure);
    }
}
