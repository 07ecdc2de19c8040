/* A node's directories. Each is a cut, and a node for each cell that has records. */
#pragma once

#include "matcher/index/cut.h"

struct directory {
    struct cut cut;
    struct table cells; /* Of struct leaf, which stands for its node. Never empty. */
    uint32_t record_count;
    uint32_t first_record_count; /* When it was made. */
    uint32_t first_cell_count;
};

/* NULL where there are none. */
struct branches {
    size_t count;
    struct directory directories[];
};

/* Appends one with no cells yet. */
void branches_add(struct branches **branches, struct heap *heap, struct cut cut, uint64_t seed);

/* The caller has freed its cells. */
void branches_remove(struct branches **branches, struct heap *heap, size_t place);

/* A directory is undone when most of its records have gone... */
bool directory_is_spent(const struct directory *directory);

/* ...or when it has many cells, and far more than at first, with few records in each. */
bool directory_is_too_fine(const struct directory *directory);
