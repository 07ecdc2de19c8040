/* The tree of cuts. A node is a leaf and an ordered list of directories; a directory is a cut and a
 * node for each cell that has records. A record is in the first directory that takes it, or else in
 * the leaf.
 *
 *     node -+- directory: symbol -+- 'ABC' - node -+- directory: price -+- [0, 32) - node
 *           |                     |                |                    +- ...
 *           +- leaf               +- ...           +- leaf
 */
#pragma once

#include "matcher/index/cut.h"
#include "matcher/index/leaf.h"

struct directory {
    struct cut cut;
    struct table cells; /* Of struct leaf, which stands for its node. Never empty. */
    uint32_t record_count;
    uint32_t first_record_count; /* When it was made. */
    uint32_t first_cell_count;
};

struct branches {
    size_t count;
    struct directory directories[];
};

struct tree {
    struct leaf *root; /* NULL when it is empty. */
    struct heap heap;
    struct sample sample;
};

void tree_init(struct tree *tree, uint64_t seed);
void tree_release(struct tree *tree);
size_t tree_bytes(const struct tree *tree);

/* The record is borrowed until it is removed. */
void tree_insert(struct tree *tree, struct record *record);
void tree_remove(struct tree *tree, struct record *record);
