#include "proto/base/map.h"

#include <stdlib.h>

#include "proto/base/random.h"

enum {
    FIRST_SLOT_COUNT = 8
};

struct map_slot {
    uint64_t key;
    void *value;
};

void map_release(struct map *map)
{
    free(map->slots);
    *map = (struct map){.seed = map->seed};
}

static size_t home_of(const struct map *map, uint64_t key)
{
    return random_mix(key ^ map->seed) & (map->slot_count - 1);
}

/* Where `key` is, or the empty slot where it belongs. */
static size_t place_of(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value != NULL && map->slots[at].key != key) {
        at = (at + 1) & (map->slot_count - 1);
    }
    return at;
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count == 0 ? NULL : map->slots[place_of(map, key)].value;
}

static bool grow(struct map *map)
{
    struct map grown = *map;
    grown.slot_count = map->slot_count == 0 ? FIRST_SLOT_COUNT : 2 * map->slot_count;
    grown.slots = calloc(grown.slot_count, sizeof *grown.slots);
    if (grown.slots == NULL) {
        return false;
    }
    for (size_t at = 0; at < map->slot_count; at++) {
        if (map->slots[at].value != NULL) {
            grown.slots[place_of(&grown, map->slots[at].key)] = map->slots[at];
        }
    }
    free(map->slots);
    map->slots = grown.slots;
    map->slot_count = grown.slot_count;
    return true;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->slot_count && !grow(map)) {
        return false;
    }
    map->slots[place_of(map, key)] = (struct map_slot){key, value};
    map->count++;
    return true;
}

void map_remove(struct map *map, uint64_t key)
{
    if (map_get(map, key) == NULL) {
        return;
    }
    /* Later entries of the run move back into the hole, unless that would pass their home. */
    size_t mask = map->slot_count - 1;
    size_t hole = place_of(map, key);
    for (size_t at = (hole + 1) & mask; map->slots[at].value != NULL; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void *map_next(const struct map *map, size_t *place)
{
    while (*place < map->slot_count) {
        void *value = map->slots[(*place)++].value;
        if (value != NULL) {
            return value;
        }
    }
    return NULL;
}
