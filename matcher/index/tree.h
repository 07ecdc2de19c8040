/* The tree of cuts. A node is a leaf and an ordered list of directories; a directory is a cut and a
 * node for each cell that has records. A record is in the first directory that takes it, or else in
 * the leaf.
 *
 *     node -+- directory: symbol -+- 'ABC' - node -+- directory: price -+- [0, 32) - node
 *           |                     |                |                    +- ...
 *           +- leaf               +- ...           +- leaf
 */
#pragma once

#include "matcher/index/directory.h"
#include "matcher/index/leaf.h"

typedef ARRAY(struct record *) record_list;

struct tree {
    struct leaf *root;  /* NULL when it is empty. */
    struct build *load; /* While there is one, the tree may only be loaded further, or released. */
    struct heap heap;
    struct heap bodies; /* Of large leaves. */
    struct sample sample;
};

void tree_init(struct tree *tree, uint64_t seed);
void tree_release(struct tree *tree);
size_t tree_bytes(const struct tree *tree);

/* The record is borrowed until it is removed. */
void tree_insert(struct tree *tree, struct record *record);
void tree_remove(struct tree *tree, struct record *record);

/* Begins to insert the records, and takes over the list. */
void tree_begin_load(struct tree *tree, record_list records);

/* Handles about `effort` records, of which a load handles each several times. */
void tree_load(struct tree *tree, size_t effort);
