#include "proto/match/subscriptions.h"

#include "proto/base/must.h"
#include "proto/match/holding.h"

enum {
    SWEPT_AT_ONCE = 512
};

struct subscriptions *subscriptions_new(const struct subscriptions_config *config)
{
    struct subscriptions *table = must_allocate(sizeof *table);
    table->config = *config;
    return table;
}

static void free_holding(struct holding *holding)
{
    ARRAY_RELEASE(&holding->entries);
    ARRAY_RELEASE(&holding->removing);
    FIFO_RELEASE(&holding->ended);
    free(holding);
}

void subscriptions_free(struct subscriptions *table)
{
    if (table == NULL) {
        return;
    }
    size_t place = 0;
    for (struct holding *holding; (holding = map_next(&table->holdings, &place)) != NULL;) {
        free_holding(holding);
    }
    map_release(&table->holdings);
    ARRAY_RELEASE(&table->voided);
    ARRAY_RELEASE(&table->slots);
    ARRAY_RELEASE(&table->free_slots);
    free(table);
}

struct holding *holding_find_or_add(struct subscriptions *table, uint64_t subscriber)
{
    struct holding *holding = map_get(&table->holdings, subscriber);
    if (holding == NULL) {
        holding = must_allocate(sizeof *holding);
        holding->subscriber = subscriber;
        MUST(map_put(&table->holdings, subscriber, holding));
    }
    return holding;
}

/* The place of the first settled entry whose id is at least `id`. */
static size_t place_of(const struct holding *holding, uint64_t id)
{
    size_t low = 0;
    size_t high = holding->settled;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (holding->entries.items[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint32_t slot_of(const struct holding *holding, uint64_t id)
{
    size_t place = place_of(holding, id);
    bool found = place < holding->settled && holding->entries.items[place].id == id;
    return found ? holding->entries.items[place].slot : NO_SLOT;
}

static bool is_live(const struct subscriptions *table, uint32_t slot)
{
    return slot != NO_SLOT && table->slots.items[slot].until == POSITION_NEVER;
}

bool holding_add(struct subscriptions *table, struct holding *holding,
                 const Wire__Subscription *added, uint64_t from, uint64_t until)
{
    bool is_reused = table->free_slots.count > 0;
    uint32_t slot = is_reused ? table->free_slots.items[table->free_slots.count - 1]
                              : (uint32_t)table->slots.count;
    if (!table->config.added(table->config.owner, slot, bytes_from_wire(added->text))) {
        return false;
    }
    table->free_slots.count -= is_reused;
    MUST(is_reused || (slot < NO_SLOT && ARRAY_PUSH(&table->slots, (struct subscription){0})));
    table->slots.items[slot] = (struct subscription){from, until, holding->subscriber, added->id};
    MUST(ARRAY_PUSH(&holding->entries, (struct entry){added->id, slot}));
    return true;
}

static void drop(struct subscriptions *table, uint32_t slot)
{
    table->config.dropped(table->config.owner, slot);
    MUST(ARRAY_PUSH(&table->free_slots, slot));
}

static void end(struct subscriptions *table, struct holding *holding, uint32_t slot, uint64_t until)
{
    if (is_live(table, slot)) {
        table->slots.items[slot].until = until;
        MUST(FIFO_PUSH(&holding->ended, slot));
        holding->live--;
        table->live--;
    }
}

static void end_all(struct subscriptions *table, struct holding *holding, uint64_t until)
{
    for (size_t at = place_of(holding, holding->ended_below_id); at < holding->settled; at++) {
        end(table, holding, holding->entries.items[at].slot, until);
        holding->ended_below_id = holding->entries.items[at].id + 1;
    }
}

static void settle_pending(struct subscriptions *table, struct holding *holding, uint64_t from)
{
    for (; holding->settled < holding->entries.count; holding->settled++) {
        table->slots.items[holding->entries.items[holding->settled].slot].from = from;
        holding->live++;
        table->live++;
    }
}

/* Most of a large one is left to the sweeps. Those filters are valid nowhere meanwhile. */
static void void_open_change(struct subscriptions *table, struct holding *holding)
{
    for (size_t count = 0; holding->entries.count > holding->settled; count++) {
        uint32_t slot = holding->entries.items[--holding->entries.count].slot;
        if (count < SWEPT_AT_ONCE) {
            drop(table, slot);
        } else {
            MUST(ARRAY_PUSH(&table->voided, slot));
        }
    }
    ARRAY_RELEASE(&holding->removing);
}

static void close_change(struct subscriptions *table, struct holding *holding, uint64_t position,
                         uint64_t from)
{
    if (holding->removing_all) {
        end_all(table, holding, position);
    }
    for (size_t i = 0; i < holding->removing.count; i++) {
        end(table, holding, slot_of(holding, holding->removing.items[i]), position);
    }
    ARRAY_RELEASE(&holding->removing);
    settle_pending(table, holding, from);
}

static void apply_change(struct subscriptions *table, uint64_t subscriber, uint64_t position,
                         const Wire__Change *change)
{
    struct holding *holding = holding_find_or_add(table, subscriber);
    if (change->opens) {
        void_open_change(table, holding);
        holding->removing_all = change->removes_all;
    }
    for (size_t i = 0; i < change->n_removes; i++) {
        MUST(ARRAY_PUSH(&holding->removing, change->removes[i]));
    }
    for (size_t i = 0; i < change->n_adds; i++) {
        holding_add(table, holding, change->adds[i], POSITION_NEVER, POSITION_NEVER);
    }
    if (change->closes) {
        close_change(table, holding, position, change->from);
    }
    if (holding->ended.count > 0) {
        roster_join(&table->to_sweep, &holding->sweep_place, holding);
    }
}

static void apply_close(struct subscriptions *table, uint64_t subscriber, uint64_t position)
{
    struct holding *holding = map_get(&table->holdings, subscriber);
    if (holding == NULL) {
        return;
    }
    /* Pending ones end too, never having been valid, so that they go a few at a time. */
    settle_pending(table, holding, POSITION_NEVER);
    end_all(table, holding, position);
    holding->closed = true;
    roster_join(&table->to_sweep, &holding->sweep_place, holding);
}

void subscriptions_apply(struct subscriptions *table, const struct record *record)
{
    struct arena arena = {0};
    if (record->kind == RECORD_CHANGE) {
        apply_change(table, record->owner, record->position,
                     must_have(wire_unpack(&wire__change__descriptor, record->body, &arena)));
    } else if (record->kind == RECORD_HOLDING) {
        holding_restore(table, record->owner,
                        must_have(wire_unpack(&wire__holding__descriptor, record->body, &arena)));
    } else if (record->kind == RECORD_SUBSCRIBER_CLOSE) {
        apply_close(table, record->owner, record->position);
    }
    arena_release(&arena);
}

void subscriptions_set_cursor(struct subscriptions *table, uint64_t subscriber, uint64_t cursor)
{
    struct holding *holding = holding_find_or_add(table, subscriber);
    holding->cursor = cursor;
    if (holding->ended.count > 0) {
        roster_join(&table->to_sweep, &holding->sweep_place, holding);
    }
}

void subscriptions_load(struct subscriptions *table, uint64_t subscriber,
                        const Wire__Subscription *subscription)
{
    struct holding *holding = holding_find_or_add(table, subscriber);
    holding->settled +=
        holding_add(table, holding, subscription, subscription->from, subscription->until);
}

static void compact(struct holding *holding)
{
    size_t kept = 0;
    for (size_t place = 0; place < holding->entries.count; place++) {
        if (holding->entries.items[place].slot != NO_SLOT) {
            holding->entries.items[kept++] = holding->entries.items[place];
        }
    }
    holding->entries.count = kept;
    holding->settled -= holding->dropped;
    holding->dropped = 0;
}

static uint64_t next_until(const struct subscriptions *table, const struct holding *holding)
{
    return holding->ended.count == 0 ? POSITION_NEVER
                                     : table->slots.items[FIFO_FIRST(&holding->ended)].until;
}

static void drop_oldest_ended(struct subscriptions *table, struct holding *holding)
{
    uint32_t slot = FIFO_FIRST(&holding->ended);
    FIFO_DROP(&holding->ended);
    holding->forgotten_below = table->slots.items[slot].until;
    holding->entries.items[place_of(holding, table->slots.items[slot].id)].slot = NO_SLOT;
    drop(table, slot);
    if (2 * ++holding->dropped > holding->entries.count) {
        compact(holding);
    }
}

static void sweep_holding(struct subscriptions *table, struct holding *holding, uint64_t floor,
                          size_t *budget)
{
    bool needs_backlog = table->config.keeps_backlog && !holding->closed;
    uint64_t cursor = needs_backlog ? holding->cursor : POSITION_NEVER;
    while (*budget > 0 && holding->ended.count > 0 &&
           next_until(table, holding) <= MIN(floor, cursor)) {
        drop_oldest_ended(table, holding);
        --*budget;
    }
    /* One that waits for its cursor leaves the roster: a move of that brings it back. */
    if (holding->ended.count > 0 && next_until(table, holding) <= cursor) {
        roster_join(&table->to_sweep, &holding->sweep_place, holding);
    } else if (holding->closed) {
        map_remove(&table->holdings, holding->subscriber);
        free_holding(holding);
    }
}

bool subscriptions_sweep(struct subscriptions *table, uint64_t floor)
{
    size_t budget = SWEPT_AT_ONCE;
    for (; budget > 0 && table->voided.count > 0; budget--) {
        drop(table, table->voided.items[--table->voided.count]);
    }
    if (table->voided.count == 0) {
        ARRAY_RELEASE(&table->voided);
    }
    for (size_t left = table->to_sweep.count; left > 0 && budget > 0; left--) {
        sweep_holding(table, roster_take(&table->to_sweep), floor, &budget);
    }
    if (subscriptions_held(table) == 0) {
        ARRAY_RELEASE(&table->slots);
        ARRAY_RELEASE(&table->free_slots);
    }
    return budget == 0;
}

const struct subscription *subscriptions_slots(const struct subscriptions *table)
{
    return table->slots.items;
}

size_t subscriptions_list(const struct subscriptions *table, uint64_t subscriber, uint64_t first_id,
                          uint32_t *slots, size_t count_max)
{
    const struct holding *holding = map_get(&table->holdings, subscriber);
    if (holding == NULL) {
        return 0;
    }
    size_t count = 0;
    for (size_t at = place_of(holding, first_id); at < holding->settled && count < count_max;
         at++) {
        if (holding->entries.items[at].slot != NO_SLOT) {
            slots[count++] = holding->entries.items[at].slot;
        }
    }
    return count;
}

bool subscriptions_is_live(const struct subscriptions *table, uint64_t subscriber, uint64_t id)
{
    const struct holding *holding = map_get(&table->holdings, subscriber);
    return holding != NULL && is_live(table, slot_of(holding, id));
}

size_t subscriptions_held(const struct subscriptions *table)
{
    return table->slots.count - table->free_slots.count;
}

size_t subscriptions_live(const struct subscriptions *table)
{
    return table->live;
}

struct holding_facts subscriptions_of(const struct subscriptions *table, uint64_t subscriber)
{
    const struct holding *holding = map_get(&table->holdings, subscriber);
    if (holding == NULL) {
        return (struct holding_facts){0};
    }
    return (struct holding_facts){holding->live, holding->ended.count,
                                  holding->entries.count > holding->settled,
                                  holding->forgotten_below};
}
