/* A hash table from 64-bit keys to pointers that are not NULL. A zeroed struct is empty; set `seed`
 * before the first use where clients choose the keys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/base/status.h"

struct map {
    uint64_t seed;
    struct map_slot *slots;
    size_t slot_count;
    size_t count;
};

void map_release(struct map *map);

/* NULL if there is none. */
void *map_get(const struct map *map, uint64_t key);

/* `key` must be new. False when out of memory. */
MUST_USE bool map_put(struct map *map, uint64_t key, void *value);

void map_remove(struct map *map, uint64_t key);

/* Visits the values, from `*place` = 0 until it gives NULL. If the map changes meanwhile, some
 * may be missed or come twice. */
void *map_next(const struct map *map, size_t *place);
