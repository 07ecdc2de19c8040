#include "controller/scaler/muster.h"

enum {
    MISSING_GRACE_MS = 10 * 1000
};

/* How far one start moves the estimate of the next. */
#define STARTUP_GAIN 0.3

/* Presences tend to come in the order of the nodes, so the search goes on from the last find. */
static struct fleet_node *find_from(const struct fleet *fleet, const char *name, size_t *place)
{
    for (size_t tried = 0; name[0] != '\0' && tried < fleet->nodes.count; tried++) {
        struct fleet_node *node = &fleet->nodes.items[*place];
        *place = *place + 1 < fleet->nodes.count ? *place + 1 : 0;
        if (strcmp(node->name, name) == 0) {
            return node;
        }
    }
    return NULL;
}

static void match_presences(struct fleet *fleet, const struct presence *presences, size_t count)
{
    for (size_t i = 0; i < fleet->nodes.count; i++) {
        fleet->nodes.items[i].is_present = false;
    }
    uint32_t by_hand[LAYER_COUNT] = {0};
    size_t place = 0;
    for (size_t i = 0; i < count; i++) {
        const struct presence *presence = &presences[i];
        struct fleet_node *node = find_from(fleet, presence->name, &place);
        if (node != NULL && presence->layers[node->layer]) {
            node->presence = *presence;
            node->presence.name = NULL;
            node->is_present = true;
            node->trusted_to_ms = fleet->now_ms;
        }
        for (enum layer layer = 0; node == NULL && layer < LAYER_COUNT; layer++) {
            by_hand[layer] += presence->layers[layer] && presence->duty == DUTY_SERVE;
        }
    }
    for (enum layer id = 0; id < LAYER_COUNT; id++) {
        struct fleet_layer *layer = &fleet->layers[id];
        if (layer->is_listed && fleet->now_ms >= layer->listed_first_ms + TAKEOVER_GRACE_MS) {
            layer->recorded_by_hand = 0;
        }
        layer->by_hand = MAX(by_hand[id], layer->recorded_by_hand);
    }
}

static void welcome(struct fleet *fleet, struct fleet_node *node)
{
    double took_s = (double)(fleet->now_ms - node->born_ms) / 1000;
    if (node->is_timed) {
        double *startup_s = &fleet->tuning.types[node->type].startup_s;
        *startup_s += (took_s - *startup_s) * (fleet->has_learned[node->type] ? STARTUP_GAIN : 1);
        fleet->has_learned[node->type] = true;
        fleet_tell_of(fleet, node, "serving", "it came up in %.1f s", took_s);
    } else {
        fleet_tell_of(fleet, node, "serving", "it is ready");
    }
    node->has_served = true;
    node->owes_call = false;
    fleet->layers[node->layer].failed_starts = 0;
    fleet->version++;
    if (node->state == NODE_STARTING) {
        fleet_move(fleet, node, NODE_SERVING);
    }
}

static void follow_present(struct fleet *fleet, struct fleet_node *node)
{
    bool drains = node->presence.duty == DUTY_DRAIN;
    if (node->state == NODE_DRAINING && node->is_dismissed && !drains) {
        node->is_dismissed = false;
        fleet_move(fleet, node, node->has_served ? NODE_SERVING : NODE_STARTING);
        fleet_tell_of(fleet, node, "restore", "an operator called off its drain");
    } else if (!node_is_leaving(node) && drains) {
        node->is_dismissed = true;
        fleet_move(fleet, node, NODE_DRAINING);
        fleet_tell_of(fleet, node, "drain", "an operator asked for it");
    } else if (!node_is_leaving(node) && !node->has_served && node->presence.is_ready) {
        welcome(fleet, node);
    }
}

static void follow_absence(struct fleet *fleet, struct fleet_node *node, bool was_missing)
{
    if (node->is_missing && !was_missing) {
        fleet_tell_of(fleet, node, "missing", "it does not answer, so it no longer counts");
        fleet->layers[node->layer].list_at_ms = fleet->now_ms; /* The driver may know why. */
    } else if (!node->is_missing && was_missing) {
        fleet_tell_of(fleet, node, "serving", "it answers again");
    }
    if (node->is_missing && fleet->now_ms >= node->trusted_to_ms + MISSING_GRACE_MS) {
        fleet_fail(fleet, node, "it has stopped answering");
    } else if (!node->has_served && !node->owes_call &&
               (double)(fleet->now_ms - node->called_ms) >=
                   fleet->tuning.startup_timeout_s * 1000) {
        fleet_fail(fleet, node, "it did not come up within startup-timeout");
    }
}

void muster_take(struct fleet *fleet, const struct presence *presences, size_t count)
{
    match_presences(fleet, presences, count);
    FLEET_FOREACH (node, fleet) {
        bool was_missing = node->is_missing;
        node->is_missing =
            node->has_served && !node->is_present && fleet->now_ms >= node->trusted_to_ms;
        if (!fleet->layers[node->layer].is_listed || !node->is_requested) {
            continue;
        }
        if (node->is_present) {
            follow_present(fleet, node);
        }
        if (!node_is_leaving(node)) {
            follow_absence(fleet, node, was_missing);
        }
    }
}

void muster_give_duties(const struct fleet *fleet)
{
    FLEET_FOREACH (node, fleet) {
        bool rests =
            node->state == NODE_QUARANTINED && fleet->tuning.quarantined == QUARANTINED_IDLE;
        enum duty duty = node_is_leaving(node) ? DUTY_DRAIN : rests ? DUTY_REST : DUTY_SERVE;

        /* The next controller would take a drain that the record lacks for an operator's. */
        bool must_wait = duty == DUTY_DRAIN && node->version > fleet->stored_version;
        if (node->is_present && node->presence.duty != duty && !must_wait &&
            fleet->layers[node->layer].is_listed) {
            fleet->config.set_duty(fleet->config.host, node->name, duty);
        }
    }
}
