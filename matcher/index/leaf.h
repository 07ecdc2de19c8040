/* A node's own records, with a bitset for each row of each column. It is one block:
 *
 *     header | columns | rows | records | ids | guards
 *
 * A row has a *maybe* bit for each entry, and then, if the leaf has them, a *sure* bit for each.
 * Row 0 says which entries are live, and which of them the columns can settle. An event picks one
 * row of each column: ANDed with row 0, they give its candidates and its certain matches. */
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
    uint32_t row_bytes;
    uint16_t row_count;
    uint8_t column_count;
    bool has_sure;
    bool has_guards;
    struct column columns[];
};

static inline uint8_t *leaf_row(const struct leaf *leaf, size_t row)
{
    return (uint8_t *)(leaf->columns + leaf->column_count) + row * leaf->row_bytes;
}

/* How far a sure bit is from its maybe bit. */
static inline size_t leaf_sure_offset(const struct leaf *leaf)
{
    return leaf->row_bytes / 2;
}

/* A dead entry's is NULL. */
static inline struct record **leaf_records(const struct leaf *leaf)
{
    size_t rows_bytes = (size_t)leaf->row_count * leaf->row_bytes;
    return (struct record **)(leaf_row(leaf, 0) + roundup(rows_bytes, sizeof(void *)));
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
