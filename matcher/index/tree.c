/* Nodes move as they change, so each function here returns the node's new address, or NULL if
 * nothing is left in it. */
#include "matcher/index/tree.h"

#include "matcher/index/planner.h"
#include "matcher/index/scratch.h"

enum {
    /* A directory is undone when it has fallen to this many records... */
    RECORDS_MIN = 32,
    /* ...or when its grid has become too fine: many cells, and far more than at first, with few
     * records in each. */
    FINE_CELLS_MIN = 128,
    FINE_GROWTH_MIN = 4,
    FINE_RECORDS_PER_CELL = 8,
};

typedef ARRAY(struct record *) record_list;

struct copy {
    int64_t cell;
    size_t order;
    struct record *record;
};

void tree_init(struct tree *tree, uint64_t seed)
{
    *tree = (struct tree){.heap.alignment = CACHE_LINE_BYTES, .sample.random = {seed}};
}

void tree_release(struct tree *tree)
{
    heap_release(&tree->heap);
    sample_release(&tree->sample);
}

size_t tree_bytes(const struct tree *tree)
{
    return tree->heap.held_bytes + sample_bytes(&tree->sample);
}

static size_t branches_bytes(size_t count)
{
    return sizeof(struct branches) + count * sizeof(struct directory);
}

static struct directory *add_directory(struct tree *tree, struct branches **branches,
                                       struct cut cut)
{
    size_t count = *branches == NULL ? 0 : (*branches)->count;
    *branches = heap_resize(&tree->heap, *branches, count == 0 ? 0 : branches_bytes(count),
                            branches_bytes(count + 1));
    (*branches)->count = count + 1;
    (*branches)->directories[count] =
        (struct directory){cut, .cells.seed = random_next(&tree->sample.random)};
    return &(*branches)->directories[count];
}

static int compare_copies(const void *left_copy, const void *right_copy)
{
    const struct copy *left = left_copy;
    const struct copy *right = right_copy;
    if (left->cell != right->cell) {
        return left->cell < right->cell ? -1 : 1;
    }
    return left->order < right->order ? -1 : 1;
}

static struct leaf *build(struct tree *tree, const struct region *region, struct branches *branches,
                          record_list *records, bool may_cut);

static void build_cells(struct tree *tree, const struct region *region, struct directory *directory,
                        struct copy *copies, size_t count)
{
    qsort(copies, count, sizeof *copies, compare_copies);
    for (size_t at = 0; at < count;) {
        int64_t cell = copies[at].cell;
        record_list records = {0};
        for (; at < count && copies[at].cell == cell; at++) {
            MUST(ARRAY_PUSH(&records, copies[at].record));
        }
        struct region inner = cut_region(&directory->cut, region, cell);
        table_set(&directory->cells, &tree->heap, (uint64_t)cell,
                  build(tree, &inner, NULL, &records, true));
    }
    directory->first_record_count = directory->record_count;
    directory->first_cell_count = directory->cells.count;
}

/* Moves the records that the cut takes to a new directory. False, with nothing changed, if they are
 * too few, as they may be when they have used up their copies. */
static bool split(struct tree *tree, const struct region *region, struct branches **branches,
                  record_list *records, struct cut cut)
{
    ARRAY(struct copy) copies = {0};
    record_list rest = {0};
    for (size_t i = 0; i < records->count; i++) {
        struct placement placement;
        if (!cut_place(&cut, region, records->items[i], &placement)) {
            MUST(ARRAY_PUSH(&rest, records->items[i]));
            continue;
        }
        for (int64_t cell; placement_next(&placement, &cell);) {
            MUST(ARRAY_PUSH(&copies, (struct copy){cell, i, records->items[i]}));
        }
    }
    size_t taken = records->count - rest.count;
    bool is_worthwhile = taken > records->count / 64 && copies.items != NULL;
    if (is_worthwhile) {
        struct directory *directory = add_directory(tree, branches, cut);
        directory->record_count = (uint32_t)taken;
        build_cells(tree, region, directory, copies.items, copies.count);
        ARRAY_RELEASE(records);
        *records = rest;
    } else {
        ARRAY_RELEASE(&rest);
    }
    ARRAY_RELEASE(&copies);
    return is_worthwhile;
}

/* Makes a node of `branches` and of records that none of those takes, and releases the list. */
static struct leaf *build(struct tree *tree, const struct region *region, struct branches *branches,
                          record_list *records, bool may_cut)
{
    struct cut cut;
    do {
        sample_take(&tree->sample, region, records->items, records->count);
    } while (may_cut && plan_cut(&tree->sample, region, records->count, &cut) &&
             split(tree, region, &branches, records, cut));

    struct leaf *leaf = NULL;
    if (records->count > 0 || branches != NULL) {
        struct layout layout;
        layout_fit(&layout, &tree->sample, region);
        leaf = leaf_new(&tree->heap, &layout, region, records->items, records->count);
        leaf->branches = branches;
    }
    ARRAY_RELEASE(records);
    return leaf;
}

/* Fits the leaf afresh to its live records and those in the list. */
static struct leaf *rebuild(struct tree *tree, const struct region *region, struct leaf *leaf,
                            record_list *records)
{
    struct branches *branches = NULL;
    bool may_cut = records->count > 0;
    if (leaf != NULL) {
        branches = leaf->branches;
        struct record **room = SCRATCH_ROOM(records, leaf->count);
        for (uint32_t entry = 0; entry < leaf->count; entry++) {
            *room = leaf_records(leaf)[entry];
            room += *room != NULL;
        }
        records->count = (size_t)(room - records->items);
        leaf_free(leaf, &tree->heap);
    }
    return build(tree, region, branches, records, may_cut);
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

/* Frees all below the directory, and lists and marks each record that is not marked yet. */
static void tear_down(struct tree *tree, const struct directory *directory, record_list *records)
{
    for (uint32_t at = 0; at < directory->cells.slot_count; at++) {
        struct leaf *leaf = directory->cells.slots[at].value;
        if (leaf == NULL) {
            continue;
        }
        for (uint32_t entry = 0; entry < leaf->count; entry++) {
            struct record *record = leaf_records(leaf)[entry];
            if (record != NULL && !record->is_marked) {
                record->is_marked = true;
                MUST(ARRAY_PUSH(records, record));
            }
        }
        for (size_t i = 0; leaf->branches != NULL && i < leaf->branches->count; i++) {
            tear_down(tree, &leaf->branches->directories[i], records);
        }
        heap_free(&tree->heap, leaf->branches);
        leaf_free(leaf, &tree->heap);
    }
    heap_free(&tree->heap, directory->cells.slots);
}

static struct leaf *insert(struct tree *tree, const struct region *region, struct leaf *leaf,
                           struct record *record);

/* Hands the directory's records to the later directories, and to the leaf. */
static struct leaf *undo(struct tree *tree, const struct region *region, struct leaf *leaf,
                         struct directory *directory)
{
    record_list records = {0};
    tear_down(tree, directory, &records);
    struct branches *branches = leaf->branches;
    struct directory *end = branches->directories + --branches->count;
    memmove(directory, directory + 1, (size_t)(end - directory) * sizeof *directory);
    if (branches->count == 0) {
        heap_free(&tree->heap, branches);
        leaf->branches = NULL;
    }
    record_list unclaimed = {0};
    size_t claimed = 0;
    for (size_t i = 0; i < records.count; i++) {
        struct record *record = records.items[i];
        struct placement placement;
        record->is_marked = false;
        if (route(leaf, region, record, &placement) != NULL) {
            records.items[claimed++] = record;
        } else {
            MUST(ARRAY_PUSH(&unclaimed, record));
        }
    }
    leaf = rebuild(tree, region, leaf, &unclaimed);
    for (size_t i = 0; i < claimed; i++) {
        leaf = insert(tree, region, leaf, records.items[i]);
    }
    ARRAY_RELEASE(&records);
    return leaf;
}

static bool is_too_fine(const struct directory *directory)
{
    size_t cells = directory->cells.count;
    return directory->cut.kind != CUT_DIMENSIONS && !grid_is_exact(directory->cut.grid) &&
           cells >= FINE_CELLS_MIN && cells / FINE_GROWTH_MIN >= directory->first_cell_count &&
           directory->record_count < FINE_RECORDS_PER_CELL * cells;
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
        table_set(&directory->cells, &tree->heap, (uint64_t)cell, after);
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
        return is_too_fine(directory) ? undo(tree, region, leaf, directory) : leaf;
    }
    if (leaf != NULL && leaf->count < leaf->capacity) {
        leaf_add(leaf, &tree->heap, region, record);
        return leaf;
    }
    record_list records = {0};
    MUST(ARRAY_PUSH(&records, record));
    return rebuild(tree, region, leaf, &records);
}

static struct leaf *erase(struct tree *tree, const struct region *region, struct leaf *leaf,
                          struct record *record)
{
    struct placement placement;
    struct directory *directory = route(leaf, region, record, &placement);
    if (directory != NULL) {
        change_cells(tree, region, directory, &placement, erase, record);
        bool is_spent =
            --directory->record_count <= MIN(RECORDS_MIN, directory->first_record_count / 4);
        return is_spent ? undo(tree, region, leaf, directory) : leaf;
    }
    leaf_remove(leaf, &tree->heap, record);
    return leaf->dead > leaf->count / 4 ? rebuild(tree, region, leaf, &(record_list){0}) : leaf;
}

void tree_insert(struct tree *tree, struct record *record)
{
    tree->root = insert(tree, NULL, tree->root, record);
}

void tree_remove(struct tree *tree, struct record *record)
{
    tree->root = erase(tree, NULL, tree->root, record);
}
