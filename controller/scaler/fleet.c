#include "controller/scaler/fleet.h"

#include <stdarg.h>
#include <stdio.h>

#include "controller/node_types.h"
#include "proto/base/must.h"

enum {
    START_BACK_OFF_MS_MAX = 5 * 60 * 1000
};

uint32_t counts_sum(const uint32_t counts[NODE_TYPES_MAX])
{
    uint32_t sum = 0;
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        sum += counts[type];
    }
    return sum;
}

struct tally fleet_tally(const struct fleet *fleet, enum layer layer)
{
    struct tally tally = {.serving = {fleet->layers[layer].by_hand}};
    FLEET_FOREACH (node, fleet) {
        if (node->layer != layer) {
            continue;
        }
        tally.running++;
        tally.hour_cost += fleet->tuning.types[node->type].hour_price;
        if (node->is_missing) {
            continue;
        }
        tally.serving[node->type] += node->state == NODE_SERVING;
        tally.starting[node->type] += node->state == NODE_STARTING;
        if (node->state == NODE_QUARANTINED) {
            tally.quarantined[node->type]++;
            tally.quarantined_serving += node->has_served && node->presence.duty == DUTY_SERVE;
        }
    }
    return tally;
}

struct fleet_node *fleet_find(const struct fleet *fleet, const char *name)
{
    FLEET_FOREACH (node, fleet) {
        if (strcmp(node->name, name) == 0) {
            return node;
        }
    }
    return NULL;
}

struct fleet_node *fleet_add(struct fleet *fleet, enum layer layer, size_t type, const char *name)
{
    struct fleet_node node = {.layer = layer, .type = type, .born_ms = fleet->now_ms};
    snprintf(node.name, sizeof node.name, "%s", name);
    fleet_move(fleet, &node, NODE_STARTING);
    MUST(ARRAY_PUSH(&fleet->nodes, node));
    return &fleet->nodes.items[fleet->nodes.count - 1];
}

void fleet_remove(struct fleet *fleet, struct fleet_node *node)
{
    const struct fleet_node *last = &fleet->nodes.items[--fleet->nodes.count];
    memmove(node, node + 1, (size_t)(last - node) * sizeof *node);
    fleet->version++;
}

void fleet_move(struct fleet *fleet, struct fleet_node *node, enum node_state state)
{
    /* A release is timed from the start of its drain. */
    if (state != NODE_STOPPING || node->state != NODE_DRAINING) {
        node->state_since_ms = fleet->now_ms;
    }
    node->state = state;
    node->version = ++fleet->version;
    if (node_is_leaving(node)) {
        node->owes_call = state == NODE_STOPPING;
    }
}

void fleet_owe_call(struct fleet *fleet, struct fleet_node *node)
{
    node->owes_call = true;
    node->version = ++fleet->version;
}

void fleet_fail(struct fleet *fleet, struct fleet_node *node, const char *reason)
{
    struct fleet_layer *layer = &fleet->layers[node->layer];

    /* Nodes that fail together are one failure. */
    if (layer->failed_starts == 0 || fleet->now_ms >= layer->start_after_ms) {
        layer->start_after_ms =
            fleet->now_ms + back_off_ms(++layer->failed_starts, START_BACK_OFF_MS_MAX);
    }
    layer->totals.failures++;
    fleet_tell_of(fleet, node, "failure", "%s", reason);
    fleet_move(fleet, node, NODE_STOPPING);
}

bool node_is_above(const struct fleet_node *node, const struct fleet_node *other)
{
    if (node->has_order && other->has_order) {
        return node->order > other->order;
    }
    /* One that has not been listed yet is among the latest. */
    return node->has_order != other->has_order ? other->has_order : node > other;
}

bool fleet_has_above(const struct fleet *fleet, const struct fleet_node *node,
                     enum node_state state)
{
    if (!fleet->layers[node->layer].is_ordered) {
        return false;
    }
    FLEET_FOREACH (other, fleet) {
        if (other->layer == node->layer && other->state < state && node_is_above(other, node)) {
            return true;
        }
    }
    return false;
}

void fleet_write_name(const struct fleet *fleet, enum layer layer, uint32_t number,
                      char name[NODE_NAME_BYTES])
{
    snprintf(name, NODE_NAME_BYTES, "%.*s-%s-%u", NODE_PREFIX_BYTES_MAX, fleet->tuning.node_prefix,
             layer == LAYER_MATCHERS ? "matcher" : "sequencer", number);
}

bool fleet_owns_name(const struct fleet *fleet, enum layer layer, const char *name)
{
    char first[NODE_NAME_BYTES];
    fleet_write_name(fleet, layer, 0, first);
    size_t stem = strlen(first) - 1;
    return strncmp(name, first, stem) == 0 && name[stem] != '\0' &&
           name[stem + strspn(name + stem, "0123456789")] == '\0';
}

static size_t place_of_type(const struct tuning *tuning, const char *name)
{
    return node_types_find(tuning->types, tuning->type_count, name) % tuning->type_count;
}

static void move_to_types(struct fleet *fleet, const struct tuning *tuning)
{
    const struct node_type *earlier = fleet->tuning.types;
    FLEET_FOREACH (node, fleet) {
        node->type = place_of_type(tuning, earlier[node->type].name);
    }
    for (struct fleet_layer *layer = fleet->layers; layer < fleet->layers + LAYER_COUNT; layer++) {
        uint32_t by_hand = MIN(layer->by_hand, layer->wanted[0]);
        uint32_t wanted[NODE_TYPES_MAX] = {by_hand};
        layer->wanted[0] -= by_hand;
        for (size_t type = 0; type < fleet->tuning.type_count; type++) {
            wanted[place_of_type(tuning, earlier[type].name)] += layer->wanted[type];
        }
        memcpy(layer->wanted, wanted, sizeof wanted);
    }
}

void fleet_retune(struct fleet *fleet, const struct tuning *tuning)
{
    move_to_types(fleet, tuning);
    struct tuning next = *tuning;
    bool has_learned[NODE_TYPES_MAX] = {0};
    for (size_t type = 0; type < fleet->tuning.type_count; type++) {
        const struct node_type *earlier = &fleet->tuning.types[type];
        size_t place = node_types_find(next.types, next.type_count, earlier->name);
        if (place < next.type_count && fleet->has_learned[type]) {
            next.types[place].startup_s = earlier->startup_s;
            has_learned[place] = true;
        }
    }
    fleet->tuning = next;
    memcpy(fleet->has_learned, has_learned, sizeof has_learned);
}

static struct history_entry begin_entry(const struct fleet *fleet, enum layer layer,
                                        const char *action)
{
    struct history_entry entry = {.unix_ms = fleet->has_clock ? fleet->unix_ms : 0, .layer = layer};
    snprintf(entry.action, sizeof entry.action, "%s", action);
    if (layer != LAYER_COUNT) {
        const struct findings *findings = &fleet->layers[layer].findings;
        entry.from = entry.to = counts_sum(fleet->layers[layer].wanted);
        entry.arrival_rate = findings->arrival_rate;
        entry.service_rate = findings->service_rate;
        entry.utilisation = findings->utilisation;
        entry.backlog = findings->backlog;
        entry.waiting_s = findings->waiting_s;
    }
    return entry;
}

static enum severity severity_of(const char *action)
{
    static const char *const amiss[] = {"failure", "warning", "limit", "missing"};
    for (size_t i = 0; i < COUNT_OF(amiss); i++) {
        if (strcmp(action, amiss[i]) == 0) {
            return SEVERITY_WARNING;
        }
    }
    return SEVERITY_INFO;
}

static void publish(struct fleet *fleet, const struct history_entry *entry)
{
    const struct history_entry *added = history_add(&fleet->history, entry);
    if (fleet->config.notify != NULL) {
        struct buffer line = {0};
        history_write_line(added, &line);
        fleet->config.notify(fleet->config.host, severity_of(added->action), buffer_text(&line));
        buffer_release(&line);
    }
}

void fleet_tell(struct fleet *fleet, enum layer layer, const char *action, const char *format, ...)
{
    struct history_entry entry = begin_entry(fleet, layer, action);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry.reason, sizeof entry.reason, format, arguments);
    va_end(arguments);
    publish(fleet, &entry);
}

void fleet_tell_of(struct fleet *fleet, const struct fleet_node *node, const char *action,
                   const char *format, ...)
{
    struct history_entry entry = begin_entry(fleet, node->layer, action);
    memcpy(entry.node, node->name, sizeof entry.node);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry.reason, sizeof entry.reason, format, arguments);
    va_end(arguments);
    publish(fleet, &entry);
}

void fleet_tell_decision(struct fleet *fleet, enum layer layer, uint32_t from, const char *reason)
{
    struct history_entry entry = begin_entry(fleet, layer, "scale");
    entry.from = from;
    snprintf(entry.reason, sizeof entry.reason, "%s", reason);
    publish(fleet, &entry);
}
