/* A hash table from 64-bit keys to pointers that are not NULL. Unlike a map it lives in a heap,
 * shrinks, and shows where a probe will start, so that a search can prefetch it. A zeroed struct
 * is empty; set `seed` before the first use.
 *
 * A large one is split into parts, which grow one at a time, so that no change takes long. */
#pragma once

#include <stdbool.h>

#include "matcher/index/heap.h"
#include "proto/base/random.h"

struct table_slot {
    uint64_t key;
    void *value;
};

struct table {
    union {
        struct table_slot *slots;
        struct table *parts;
    };
    uint64_t seed;
    uint32_t slot_count; /* A power of two, 0, or TABLE_IS_SPLIT. */
    uint32_t count;
};

enum {
    TABLE_IS_SPLIT = 1,
    TABLE_PARTS = 2048
};

/* The part that `key` belongs in. A table that is not split is its own. */
static inline struct table *table_part(const struct table *table, uint64_t key)
{
    return table->slot_count == TABLE_IS_SPLIT
               ? &table->parts[(random_mix(key ^ table->seed) >> 32) % TABLE_PARTS]
               : (struct table *)table;
}

/* In a part of a table that is not empty. */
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
    table = table_part(table, key);
    return table->count == 0 ? NULL : table_probe(table, table_home(table, key), key)->value;
}

/* Visits the slots in use, from `*place` = 0 until it gives NULL. */
static inline struct table_slot *table_next(const struct table *table, uint64_t *place)
{
    bool is_split = table->slot_count == TABLE_IS_SPLIT;
    for (; *place >> 32 < (is_split ? TABLE_PARTS : 1); *place = (*place | UINT32_MAX) + 1) {
        const struct table *part = is_split ? &table->parts[*place >> 32] : table;
        while ((uint32_t)*place < part->slot_count) {
            struct table_slot *slot = &part->slots[(uint32_t)(*place)++];
            if (slot->value != NULL) {
                return slot;
            }
        }
    }
    return NULL;
}

/* Adds or replaces the value of `key`. NULL removes it. An empty table holds no memory. */
void table_set(struct table *table, struct heap *heap, uint64_t key, void *value);

/* Empties it. */
void table_release(struct table *table, struct heap *heap);
