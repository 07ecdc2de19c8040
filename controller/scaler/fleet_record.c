#include "controller/scaler/fleet_record.h"

#include <fleet.pb-c.h>
#include <math.h>
#include <stdio.h>

#include "controller/node_types.h"
#include "proto/base/must.h"
#include "proto/wire/wire.h"

enum {
    RECORD_VERSION = 1,
    RECORD_ENTRIES_MAX = 40
};

/* Centuries, and far from overflow. */
#define SPAN_MS_MAX ((uint64_t)1 << 44)

#define COPY(arena, message) memcpy(take((arena), sizeof *(message)), (message), sizeof *(message))
#define COPY_TEXT(field, text) snprintf((field), sizeof(field), "%s", (text))

static void *take(struct arena *arena, size_t size)
{
    return must_have(arena_allocate(arena, MAX(size, 1)));
}

static void write_types(const struct fleet *fleet, Wire__Fleet *record, struct arena *arena)
{
    record->types = take(arena, NODE_TYPES_MAX * sizeof(void *));
    for (size_t i = 0; i < fleet->tuning.type_count; i++) {
        const struct node_type *type = &fleet->tuning.types[i];
        Wire__FleetType *kept = WIRE(FleetType, fleet_type, .name = (char *)type->name,
                                     .startup_s = fleet->has_learned[i] ? type->startup_s : 0);
        record->types[record->n_types++] = COPY(arena, kept);
    }
}

static void write_layers(const struct fleet *fleet, Wire__Fleet *record, struct arena *arena)
{
    record->layers = take(arena, LAYER_COUNT * sizeof(void *));
    for (enum layer id = 0; id < LAYER_COUNT; id++) {
        const struct fleet_layer *layer = &fleet->layers[id];
        Wire__FleetLayer *kept =
            WIRE(FleetLayer, fleet_layer, .n_wanted = fleet->tuning.type_count,
                 .wanted = (uint32_t *)layer->wanted, .by_hand = layer->by_hand, .pin = layer->pin,
                 .cost = layer->totals.cost, .release_ms = (uint64_t)layer->release_ms,
                 .is_ordered = layer->is_ordered);
        record->layers[record->n_layers++] = COPY(arena, kept);
    }
}

static void write_nodes(const struct fleet *fleet, Wire__Fleet *record, struct arena *arena)
{
    record->nodes = take(arena, fleet->nodes.count * sizeof(void *));
    FLEET_FOREACH (node, fleet) {
        Wire__FleetNode *kept =
            WIRE(FleetNode, fleet_node, .name = node->name, .layer = node->layer,
                 .type = (uint32_t)node->type, .state = node->state, .has_served = node->has_served,
                 .is_dismissed = node->is_dismissed,
                 .age_ms = node->is_requested ? (uint64_t)(fleet->now_ms - node->born_ms) : 0,
                 .state_age_ms = (uint64_t)(fleet->now_ms - node->state_since_ms),
                 .paid_ms = (uint64_t)node->paid_ms);
        record->nodes[record->n_nodes++] = COPY(arena, kept);
    }
}

static void write_history(const struct history *history, Wire__Fleet *record, struct arena *arena)
{
    size_t count = history->entries.count;
    record->history = take(arena, RECORD_ENTRIES_MAX * sizeof(void *));
    for (size_t i = count - MIN(count, RECORD_ENTRIES_MAX); i < count; i++) {
        struct history_entry *entry = &FIFO_AT(&history->entries, i);
        Wire__FleetEntry *kept =
            WIRE(FleetEntry, fleet_entry, .unix_ms = entry->unix_ms, .layer = entry->layer,
                 .action = entry->action, .from = entry->from, .to = entry->to, .node = entry->node,
                 .reason = entry->reason, .arrival_rate = entry->arrival_rate,
                 .service_rate = entry->service_rate, .utilisation = entry->utilisation,
                 .backlog = entry->backlog, .waiting_s = entry->waiting_s);
        record->history[record->n_history++] = COPY(arena, kept);
    }
}

void fleet_record_write(const struct fleet *fleet, const struct overrides *overrides,
                        struct buffer *out)
{
    struct arena arena = {0};
    Wire__Fleet *record =
        WIRE(Fleet, fleet, .saved_unix_ms = fleet->unix_ms, .n_changes = overrides->changes.count,
             .changes = overrides->changes.items);
    write_types(fleet, record, &arena);
    write_layers(fleet, record, &arena);
    write_nodes(fleet, record, &arena);
    write_history(&fleet->history, record, &arena);
    buffer_append_u8(out, RECORD_VERSION);
    wire_pack(out, &record->base);
    MUST(!out->failed);
    arena_release(&arena);
}

static int64_t span_ms(uint64_t kept_ms)
{
    return (int64_t)MIN(kept_ms, SPAN_MS_MAX);
}

static bool read_types(const Wire__Fleet *record, struct fleet *fleet)
{
    if (record->n_types > NODE_TYPES_MAX) {
        return false;
    }
    fleet->tuning.type_count = record->n_types;
    for (size_t i = 0; i < record->n_types; i++) {
        double startup_s = record->types[i]->startup_s;
        COPY_TEXT(fleet->tuning.types[i].name, record->types[i]->name);
        fleet->tuning.types[i].startup_s = fmin(startup_s, STARTUP_S_MAX);
        fleet->has_learned[i] = startup_s > 0;
    }
    return true;
}

static bool read_layers(const Wire__Fleet *record, struct fleet *fleet)
{
    for (size_t i = 0; i < MIN(record->n_layers, LAYER_COUNT); i++) {
        const Wire__FleetLayer *kept = record->layers[i];
        struct fleet_layer *layer = &fleet->layers[i];
        for (size_t type = 0; type < MIN(kept->n_wanted, record->n_types); type++) {
            layer->wanted[type] = MIN(kept->wanted[type], NODES_MAX);
        }
        layer->is_fresh = counts_sum(layer->wanted) == 0;
        layer->by_hand = layer->recorded_by_hand = MIN(kept->by_hand, NODES_MAX);
        layer->pin = MIN(kept->pin, NODES_MAX);
        layer->totals.cost = kept->cost;
        layer->is_ordered = kept->is_ordered;
        layer->release_ms = span_ms(kept->release_ms);
    }
    return record->n_layers == LAYER_COUNT;
}

static bool read_nodes(const Wire__Fleet *record, struct fleet *fleet)
{
    for (size_t i = 0; i < record->n_nodes; i++) {
        const Wire__FleetNode *kept = record->nodes[i];
        if (i == FLEET_NODES_MAX || kept->layer >= LAYER_COUNT || kept->type >= record->n_types ||
            kept->state >= NODE_STATE_COUNT ||
            !name_is_plain(kept->name, "-", NODE_NAME_BYTES - 1) ||
            fleet_find(fleet, kept->name) != NULL) {
            return false;
        }
        struct fleet_node node = {.layer = kept->layer,
                                  .type = kept->type,
                                  .state = kept->state,
                                  .has_served = kept->has_served,
                                  .is_dismissed = kept->is_dismissed,
                                  .born_ms = -span_ms(kept->age_ms),
                                  .state_since_ms = -span_ms(kept->state_age_ms),
                                  .paid_ms = span_ms(kept->paid_ms),
                                  .is_requested = true};
        COPY_TEXT(node.name, kept->name);
        MUST(ARRAY_PUSH(&fleet->nodes, node));
    }
    return true;
}

static void read_history(const Wire__Fleet *record, struct history *history)
{
    for (size_t i = 0; i < record->n_history; i++) {
        const Wire__FleetEntry *kept = record->history[i];
        struct history_entry entry = {.unix_ms = (uint64_t)span_ms(kept->unix_ms),
                                      .layer = MIN(kept->layer, LAYER_COUNT),
                                      .from = kept->from,
                                      .to = kept->to,
                                      .arrival_rate = kept->arrival_rate,
                                      .service_rate = kept->service_rate,
                                      .utilisation = kept->utilisation,
                                      .backlog = kept->backlog,
                                      .waiting_s = kept->waiting_s};
        COPY_TEXT(entry.action, kept->action);
        COPY_TEXT(entry.node, kept->node);
        COPY_TEXT(entry.reason, kept->reason);
        history_add(history, &entry);
    }
}

enum status fleet_record_read(struct bytes record, struct fleet *fleet, struct overrides *overrides,
                              struct error *error)
{
    if (record.data[0] != RECORD_VERSION) {
        return FAIL(error, STATUS_PROTOCOL,
                    "the record of scaling has version %u, and this seulad reads %d; upgrade it",
                    record.data[0], RECORD_VERSION);
    }
    struct arena arena = {0};
    const Wire__Fleet *kept = wire_unpack(&wire__fleet__descriptor, bytes_after(record, 1), &arena);
    bool is_sound = kept != NULL && read_types(kept, fleet) && read_layers(kept, fleet) &&
                    read_nodes(kept, fleet);
    if (is_sound) {
        fleet->unix_ms = kept->saved_unix_ms;
        read_history(kept, &fleet->history);
        for (size_t i = 0; i < kept->n_changes; i++) {
            overrides_put(overrides, kept->changes[i]);
        }
    }
    arena_release(&arena);
    return is_sound ? STATUS_OK
                    : FAIL(error, STATUS_DAMAGED,
                           "the record of scaling is damaged; remove it from etcd, and the "
                           "driver's nodes will be adopted again");
}
