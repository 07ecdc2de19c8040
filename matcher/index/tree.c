/* Nodes move as they change, so each function here returns the node's new address, or NULL if
 * nothing is left in it. */
#include "matcher/index/tree.h"

#include "matcher/index/build.h"
#include "proto/base/must.h"

void tree_init(struct tree *tree, uint64_t seed)
{
    *tree = (struct tree){.heap.alignment = CACHE_LINE_BYTES,
                          .bodies.alignment = CACHE_LINE_BYTES,
                          .sample.random = {seed}};
}

void tree_release(struct tree *tree)
{
    build_free(tree->load);
    heap_release(&tree->heap);
    heap_release(&tree->bodies);
    sample_release(&tree->sample);
}

size_t tree_bytes(const struct tree *tree)
{
    return tree->heap.held_bytes + tree->bodies.held_bytes + sample_bytes(&tree->sample);
}

static struct leaf *complete(struct tree *tree, struct build *build)
{
    struct leaf *leaf = NULL;
    build_advance(&build, tree, SIZE_MAX, &leaf);
    return leaf;
}

/* Fits the leaf afresh to its live records and `record`, which may be NULL. */
static struct leaf *refit(struct tree *tree, const struct region *region, struct leaf *leaf,
                          struct record *record)
{
    record_list records = {0};
    MUST(record == NULL || ARRAY_PUSH(&records, record));
    struct build *build = build_new(region, leaf, records);
    build_refit(build);
    return complete(tree, build);
}

static struct leaf *undo(struct tree *tree, const struct region *region, struct leaf *leaf,
                         const struct directory *directory)
{
    struct build *build = build_new(region, leaf, (record_list){0});
    build_undo(build, directory);
    return complete(tree, build);
}

/* The first directory that takes the record, or NULL. */
static struct directory *route(struct leaf *leaf, const struct region *region,
                               const struct record *record, struct placement *placement)
{
    struct branches *branches = leaf == NULL ? NULL : leaf->branches;
    for (size_t i = 0; branches != NULL && i < branches->count; i++) {
        if (cut_place(&branches->directories[i].cut, region, record, placement)) {
            return &branches->directories[i];
        }
    }
    return NULL;
}

typedef struct leaf *change(struct tree *tree, const struct region *region, struct leaf *leaf,
                            struct record *record);

static void change_cells(struct tree *tree, const struct region *region,
                         struct directory *directory, struct placement *placement, change *apply,
                         struct record *record)
{
    for (int64_t cell; placement_next(placement, &cell);) {
        struct region inner = cut_region(&directory->cut, region, cell);
        struct leaf *before = table_get(&directory->cells, (uint64_t)cell);
        struct leaf *after = apply(tree, &inner, before, record);
        if (after != before) {
            table_set(&directory->cells, &tree->heap, (uint64_t)cell, after);
        }
    }
}

static struct leaf *insert(struct tree *tree, const struct region *region, struct leaf *leaf,
                           struct record *record)
{
    struct placement placement;
    struct directory *directory = route(leaf, region, record, &placement);
    if (directory != NULL) {
        change_cells(tree, region, directory, &placement, insert, record);
        directory->record_count++;
        return directory_is_too_fine(directory) ? undo(tree, region, leaf, directory) : leaf;
    }
    if (leaf != NULL && leaf->count < leaf->capacity) {
        leaf_add(leaf, &tree->heap, region, record);
        return leaf;
    }
    return refit(tree, region, leaf, record);
}

static struct leaf *erase(struct tree *tree, const struct region *region, struct leaf *leaf,
                          struct record *record)
{
    struct placement placement;
    struct directory *directory = route(leaf, region, record, &placement);
    if (directory != NULL) {
        change_cells(tree, region, directory, &placement, erase, record);
        directory->record_count--;
        return directory_is_spent(directory) ? undo(tree, region, leaf, directory) : leaf;
    }
    leaf_remove(leaf, &tree->heap, record);
    return leaf->dead > leaf->count / 4 ? refit(tree, region, leaf, NULL) : leaf;
}

void tree_insert(struct tree *tree, struct record *record)
{
    tree->root = insert(tree, NULL, tree->root, record);
}

void tree_remove(struct tree *tree, struct record *record)
{
    tree->root = erase(tree, NULL, tree->root, record);
}

void tree_begin_load(struct tree *tree, record_list records)
{
    tree->load = build_new(NULL, tree->root, records);
}

void tree_load(struct tree *tree, size_t effort)
{
    build_advance(&tree->load, tree, effort, &tree->root);
}
