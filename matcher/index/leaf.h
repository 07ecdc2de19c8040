/* A node's own records, with a bitset for each row of each column.
 *
 *     header | columns | summaries | planes | records | [ids] | [guards]
 *
 * A small leaf is one block. A large one has its *body*, from the planes on, in a heap apart, so
 * that what every event reads on its way down the tree lies in few pages.
 *
 * A plane has a bit for each entry. Each row of a column has a *maybe* plane, and then a *sure* one
 * unless the two would be alike. An event picks one row of each column: the AND of their maybe
 * planes is its candidates, and that of their sure planes its certain matches.
 *
 * Entries are in *blocks*, of a cache line in each plane. A block's summary is the rows of the
 * first column that any of its entries may pass. They are put in order on that column, as far as
 * they come together, so an event can skip many blocks. */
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
    uint8_t *body;
    uint32_t count; /* Of entries, dead ones too. */
    uint32_t dead;
    uint32_t capacity;
    uint16_t plane_count;
    uint8_t column_count;
    bool settles : 1; /* It can be sure of a match. */
    bool has_guards : 1;
    bool is_apart : 1;
    struct column columns[];
};

enum {
    BLOCK_ENTRIES = 8 * CACHE_LINE_BYTES
};

enum {
    PLANE_LIVE,
    PLANE_SETTLED, /* The columns' sure bits hold for the entry, and they are all of its tests. */
};

/* Only in a leaf that has columns. */
static inline uint64_t *leaf_summaries(const struct leaf *leaf)
{
    return (uint64_t *)(leaf->columns + leaf->column_count);
}

/* Up to the end of the summaries. */
static inline size_t leaf_header_bytes(const struct leaf *leaf)
{
    size_t blocks = leaf->column_count == 0 ? 0 : howmany((size_t)leaf->capacity, BLOCK_ENTRIES);
    return sizeof *leaf + leaf->column_count * sizeof(struct column) + blocks * sizeof(uint64_t);
}

static inline size_t leaf_plane_bytes(const struct leaf *leaf)
{
    return howmany((size_t)leaf->capacity, 8);
}

static inline uint8_t *leaf_plane(const struct leaf *leaf, size_t plane)
{
    return leaf->body + plane * leaf_plane_bytes(leaf);
}

/* A dead entry's is NULL. */
static inline struct record **leaf_records(const struct leaf *leaf)
{
    size_t planes_bytes = leaf->plane_count * leaf_plane_bytes(leaf);
    return (struct record **)(leaf_plane(leaf, 0) + roundup(planes_bytes, sizeof(void *)));
}

/* Only in a leaf that settles. */
static inline uint32_t *leaf_ids(const struct leaf *leaf)
{
    return (uint32_t *)(leaf_records(leaf) + leaf->capacity);
}

static inline struct guard *leaf_guards(const struct leaf *leaf)
{
    return (struct guard *)(leaf_ids(leaf) + (leaf->settles ? leaf->capacity : 0));
}

/* A leaf with room for at least `count` entries. It is of no use until it has been painted. */
struct leaf *leaf_new(struct heap *heap, struct heap *bodies, const struct layout *layout,
                      size_t count);

void leaf_free(struct leaf *leaf, struct heap *heap, struct heap *bodies);

/* It must have room. */
void leaf_add(struct leaf *leaf, struct heap *heap, const struct region *region,
              struct record *record);

/* The record must be in it. */
void leaf_remove(struct leaf *leaf, struct heap *heap, const struct record *record);
