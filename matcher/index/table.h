/* A hash table from 64-bit keys to pointers that are not NULL. Unlike a map it lives in a heap,
 * shrinks, and shows where a probe will start, so that a search can prefetch it. A zeroed struct
 * is empty; set `seed` before the first use. */
#pragma once

#include "matcher/index/heap.h"
#include "proto/base/random.h"

struct table_slot {
    uint64_t key;
    void *value;
};

struct table {
    struct table_slot *slots;
    uint64_t seed;
    uint32_t slot_count;
    uint32_t count;
};

/* The table must not be empty. */
static inline struct table_slot *table_home(const struct table *table, uint64_t key)
{
    return &table->slots[random_mix(key ^ table->seed) & (table->slot_count - 1)];
}

/* The slot of `key`, or the empty one where it belongs. `slot` is its home. */
static inline struct table_slot *table_probe(const struct table *table, struct table_slot *slot,
                                             uint64_t key)
{
    while (slot->key != key && slot->value != NULL) {
        slot = ++slot == table->slots + table->slot_count ? table->slots : slot;
    }
    return slot;
}

/* NULL if there is none. */
static inline void *table_get(const struct table *table, uint64_t key)
{
    return table->count == 0 ? NULL : table_probe(table, table_home(table, key), key)->value;
}

/* Makes room for `count` keys in all, which must then be added before any is removed. */
void table_reserve(struct table *table, struct heap *heap, size_t count);

/* Adds or replaces the value of `key`. NULL removes it. An empty table holds no memory. */
void table_set(struct table *table, struct heap *heap, uint64_t key, void *value);
