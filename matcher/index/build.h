/* Puts many records into a node at once, in steps of bounded work. It deals them to the cells of
 * each directory, goes down into each cell with its share, plans more directories for what is
 * left, and makes each leaf once. Until it has finished, the node must not be used. */
#pragma once

#include "matcher/index/tree.h"

/* Of the node `leaf`, which may be NULL. It takes over the list. */
struct build *build_new(const struct region *region, struct leaf *leaf, record_list records);

/* Frees an unfinished one, but for what is in the tree's heaps. Takes NULL. */
void build_free(struct build *build);

/* Call these before the first step. One has the leaf made afresh even if it has room. The other
 * also hands a directory's records to the later directories and to the leaf. */
void build_refit(struct build *build);
void build_undo(struct build *build, const struct directory *directory);

/* Handles about `effort` records. After the last step `*build` is NULL, and `*leaf` is the node's
 * new address, or NULL if nothing is left in it. */
void build_advance(struct build **build, struct tree *tree, size_t effort, struct leaf **leaf);
