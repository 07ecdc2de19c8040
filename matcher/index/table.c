#include "matcher/index/table.h"

static void resize(struct table *table, struct heap *heap, uint32_t slot_count)
{
    struct table old = *table;
    table->slot_count = slot_count;
    table->slots = slot_count == 0 ? NULL : heap_allocate(heap, slot_count * sizeof *table->slots);
    for (uint32_t at = 0; slot_count > 0 && at < old.slot_count; at++) {
        struct table_slot slot = old.slots[at];
        if (slot.value != NULL) {
            *table_probe(table, table_home(table, slot.key), slot.key) = slot;
        }
    }
    heap_free(heap, old.slots);
}

/* Places again the rest of the run that the emptied slot has broken. */
static void close_gap(struct table *table, const struct table_slot *emptied)
{
    for (size_t at = (size_t)(emptied - table->slots);;) {
        at = (at + 1) & (table->slot_count - 1);
        struct table_slot moved = table->slots[at];
        if (moved.value == NULL) {
            return;
        }
        table->slots[at] = (struct table_slot){0};
        *table_probe(table, table_home(table, moved.key), moved.key) = moved;
    }
}

void table_reserve(struct table *table, struct heap *heap, size_t count)
{
    if (2 * count > table->slot_count) {
        resize(table, heap, (uint32_t)2 << (63 - __builtin_clzll(2 * count - 1)));
    }
}

void table_set(struct table *table, struct heap *heap, uint64_t key, void *value)
{
    if (table_get(table, key) == NULL) {
        if (value == NULL) {
            return;
        }
        table_reserve(table, heap, ++table->count);
    }
    struct table_slot *slot = table_probe(table, table_home(table, key), key);
    *slot = (struct table_slot){value == NULL ? 0 : key, value};
    if (value == NULL) {
        close_gap(table, slot);
        if (--table->count <= table->slot_count / 8) {
            resize(table, heap, table->count == 0 ? 0 : table->slot_count / 2);
        }
    }
}
