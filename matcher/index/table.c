#include "matcher/index/table.h"

enum {
    SLOT_COUNT_MIN = 2,
    SPLIT_COUNT = 1 << 16
};

static void resize(struct table *part, struct heap *heap, uint32_t slot_count)
{
    struct table old = *part;
    part->slot_count = slot_count;
    part->slots = heap_allocate(heap, slot_count * sizeof *part->slots);
    for (uint32_t at = 0; at < old.slot_count; at++) {
        struct table_slot slot = old.slots[at];
        if (slot.value != NULL) {
            *table_probe(part, table_home(part, slot.key), slot.key) = slot;
        }
    }
    heap_free(heap, old.slots);
}

/* Places again the rest of the run that the emptied slot has broken. */
static void close_gap(struct table *part, const struct table_slot *emptied)
{
    for (size_t at = (size_t)(emptied - part->slots);;) {
        at = (at + 1) & (part->slot_count - 1);
        struct table_slot moved = part->slots[at];
        if (moved.value == NULL) {
            return;
        }
        part->slots[at] = (struct table_slot){0};
        *table_probe(part, table_home(part, moved.key), moved.key) = moved;
    }
}

static void set_in_part(struct table *part, struct heap *heap, uint64_t key, void *value)
{
    struct table_slot *slot = table_probe(part, table_home(part, key), key);
    part->count += (uint32_t)(value != NULL) - (slot->value != NULL);
    *slot = (struct table_slot){value == NULL ? 0 : key, value};
    if (value == NULL) {
        close_gap(part, slot);
    }
    if (2 * part->count > part->slot_count) {
        resize(part, heap, 2 * part->slot_count);
    } else if (part->count <= part->slot_count / 8 && part->slot_count > SLOT_COUNT_MIN) {
        resize(part, heap, part->slot_count / 2);
    }
}

static void split(struct table *table, struct heap *heap)
{
    struct table whole = *table;
    table->slot_count = TABLE_IS_SPLIT;
    table->parts = heap_allocate(heap, TABLE_PARTS * sizeof *table->parts);
    for (size_t i = 0; i < TABLE_PARTS; i++) {
        table->parts[i].seed = table->seed;
        resize(&table->parts[i], heap, SLOT_COUNT_MIN);
    }
    uint64_t place = 0;
    for (const struct table_slot *slot; (slot = table_next(&whole, &place)) != NULL;) {
        set_in_part(table_part(table, slot->key), heap, slot->key, slot->value);
    }
    heap_free(heap, whole.slots);
}

void table_release(struct table *table, struct heap *heap)
{
    for (size_t i = 0; table->slot_count == TABLE_IS_SPLIT && i < TABLE_PARTS; i++) {
        heap_free(heap, table->parts[i].slots);
    }
    heap_free(heap, table->slots);
    *table = (struct table){.seed = table->seed};
}

void table_set(struct table *table, struct heap *heap, uint64_t key, void *value)
{
    if (table->slot_count == 0) {
        resize(table, heap, SLOT_COUNT_MIN);
    } else if (table->count == SPLIT_COUNT && table->slot_count != TABLE_IS_SPLIT) {
        split(table, heap);
    }
    struct table *part = table_part(table, key);
    uint32_t elsewhere = table->count - part->count;
    set_in_part(part, heap, key, value);
    table->count = elsewhere + part->count;
    if (table->count == 0) {
        table_release(table, heap);
    }
}
