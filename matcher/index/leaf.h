/* A node's own records, with a bitset for each row of each column. It is one block:
 *
 *     header | columns | planes | records | ids | guards
 *
 * A plane has a bit for each entry. Each row of a column has a *maybe* plane, and then a *sure* one
 * unless the two would be alike. An event picks one row of each column: the AND of their maybe
 * planes is its candidates, and that of their sure planes its certain matches. */
#pragma once

#include "matcher/index/column.h"

/* One of an entry's tests that has no column, rounded outwards, so that most entries can be refused
 * without reading their records. */
struct guard {
    uint32_t dimension; /* Or GUARD_NONE. */
    float low;
    float high;
};

#define GUARD_NONE UINT32_MAX

struct leaf {
    struct branches *branches; /* The tree's. The leaf's functions only carry it along. */
    uint32_t count;            /* Of entries, dead ones too. */
    uint32_t dead;
    uint32_t capacity;
    uint32_t planes_offset;
    uint16_t plane_count;
    uint8_t column_count;
    bool settles; /* It can be sure of a match. */
    bool has_guards;
    struct column columns[];
};

enum {
    PLANE_LIVE,
    PLANE_SETTLED, /* The columns' sure bits hold for the entry, and they are all of its tests. */
};

static inline size_t leaf_plane_bytes(const struct leaf *leaf)
{
    return howmany((size_t)leaf->capacity, 8);
}

static inline uint8_t *leaf_plane(const struct leaf *leaf, size_t plane)
{
    return (uint8_t *)leaf + leaf->planes_offset + plane * leaf_plane_bytes(leaf);
}

/* A dead entry's is NULL. */
static inline struct record **leaf_records(const struct leaf *leaf)
{
    size_t planes_bytes = leaf->plane_count * leaf_plane_bytes(leaf);
    return (struct record **)(leaf_plane(leaf, 0) + roundup(planes_bytes, sizeof(void *)));
}

static inline uint32_t *leaf_ids(const struct leaf *leaf)
{
    return (uint32_t *)(leaf_records(leaf) + leaf->capacity);
}

static inline struct guard *leaf_guards(const struct leaf *leaf)
{
    return (struct guard *)(leaf_ids(leaf) + leaf->capacity);
}

/* A leaf of the records, with room for a few more. */
struct leaf *leaf_new(struct heap *heap, const struct layout *layout, const struct region *region,
                      struct record *const *records, size_t count);

/* Takes NULL. */
void leaf_free(struct leaf *leaf, struct heap *heap);

/* It must have room. */
void leaf_add(struct leaf *leaf, struct heap *heap, const struct region *region,
              struct record *record);

/* The record must be in it. */
void leaf_remove(struct leaf *leaf, struct heap *heap, const struct record *record);
