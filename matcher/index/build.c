/*     choose -+-> deal -> descend -+-----------------------> choose
 *             |                    +-> dismantle -> unmark -> choose
 *             +-> add
 *             +-> fill
 *
 * Each stage does a piece of work, names the next stage, and returns the effort that it spent. */
#include "matcher/index/build.h"

#include "matcher/index/paint.h"
#include "matcher/index/planner.h"
#include "matcher/index/scratch.h"

enum {
    SPARE_ENTRIES_MIN = 24,
    PIECE = 4096,     /* Records. */
    ADD_EFFORT = 8,   /* Adding to a leaf touches a cache line for each row. */
    SAMPLE_EFFORT = 8 /* For each sampled record, from which a cut or a leaf is planned. */
};

/* The records that go to one cell. */
struct lot {
    int64_t cell;
    record_list records;
};

typedef size_t stage(struct build *build, struct tree *tree);

/* The work on one node. Those on the nodes above it wait. */
struct build {
    struct build *parent;
    struct build *child; /* Set by `descend`, for build_advance to go into. */
    stage *next;         /* NULL at the end. */
    const struct region *region;
    struct region cell_region; /* The child's. */

    struct leaf *leaf;
    struct branches *branches;
    size_t directory;    /* The one in hand. Those before it have had their share. */
    record_list records; /* That none of those takes. */
    bool must_refit;
    bool may_cut;
    bool is_growing; /* Most of the new leaf was in the old one, so more is likely to come. */

    size_t at;   /* How far the stage has come, in the records or the lots. */
    size_t kept; /* Of the records dealt so far, those that stay. */
    ARRAY(struct lot) lots;
    struct table lot_numbers;   /* By cell, and from 1. Among the tree's bodies. */
    ARRAY(struct leaf *) ruins; /* Nodes that are still to be dismantled. */
};

static stage choose, deal, descend, dismantle, unmark, add, fill;

static void begin(struct build *build, stage *next)
{
    build->next = next;
    build->at = build->kept = 0;
}

struct build *build_new(const struct region *region, struct leaf *leaf, record_list records)
{
    struct build *build = must_have(malloc(sizeof *build));
    *build = (struct build){.next = choose,
                            .region = region,
                            .leaf = leaf,
                            .branches = leaf == NULL ? NULL : leaf->branches,
                            .records = records,
                            .may_cut = true};
    return build;
}

static void free_one(struct build *build)
{
    for (size_t i = 0; i < build->lots.count; i++) {
        ARRAY_RELEASE(&build->lots.items[i].records);
    }
    ARRAY_RELEASE(&build->lots);
    ARRAY_RELEASE(&build->records);
    ARRAY_RELEASE(&build->ruins);
    free(build);
}

void build_free(struct build *build)
{
    for (struct build *parent; build != NULL; build = parent) {
        parent = build->parent;
        free_one(build);
    }
}

void build_refit(struct build *build)
{
    build->must_refit = true;
}

void build_undo(struct build *build, const struct directory *directory)
{
    build->must_refit = true;
    build->directory = (size_t)(directory - build->branches->directories);
    begin(build, dismantle);
}

static struct directory *directory_of(const struct build *build)
{
    return &build->branches->directories[build->directory];
}

/* Keeps the old leaf if it has room, and adding to it is quicker. Otherwise takes its records. */
static void meet_leaf(struct build *build, struct tree *tree)
{
    struct leaf *leaf = build->leaf;
    size_t count = build->records.count;
    if (!build->must_refit && count <= leaf->capacity - leaf->count && count <= leaf->count / 4) {
        begin(build, add);
        return;
    }
    build->may_cut = count > 0;
    build->is_growing = count <= leaf->count;
    struct record **room = SCRATCH_ROOM(&build->records, leaf->count);
    for (uint32_t entry = 0; entry < leaf->count; entry++) {
        *room = leaf_records(leaf)[entry];
        room += *room != NULL;
    }
    build->records.count = (size_t)(room - build->records.items);
    leaf_free(leaf, &tree->heap, &tree->bodies);
    build->leaf = NULL;
}

static size_t spare_entries(size_t count)
{
    return MAX(count / 5, MIN(count / 2 + 1, SPARE_ENTRIES_MIN));
}

static size_t choose(struct build *build, struct tree *tree)
{
    size_t count = build->records.count;
    struct cut cut;
    if (build->branches != NULL && build->directory < build->branches->count) {
        begin(build, deal);
        return 1;
    }
    if (build->leaf != NULL) {
        meet_leaf(build, tree);
        return 1;
    }
    sample_take(&tree->sample, build->region, build->records.items, count);
    if (build->may_cut && plan_cut(&tree->sample, build->region, count, &cut)) {
        branches_add(&build->branches, &tree->heap, cut, random_next(&tree->sample.random));
    } else if (count > 0 || build->branches != NULL) {
        struct layout layout;
        layout_fit(&layout, &tree->sample, build->region);
        build->leaf = leaf_new(&tree->heap, &tree->bodies, &layout,
                               count + (build->is_growing ? spare_entries(count) : 0));
        begin(build, fill);
    } else {
        build->next = NULL;
    }
    return 1 + SAMPLE_EFFORT * tree->sample.count;
}

static record_list *lot_for(struct build *build, struct tree *tree, int64_t cell)
{
    uintptr_t number = (uintptr_t)table_get(&build->lot_numbers, (uint64_t)cell);
    if (number == 0) {
        MUST(ARRAY_PUSH(&build->lots, (struct lot){.cell = cell}));
        number = build->lots.count;
        table_set(&build->lot_numbers, &tree->bodies, (uint64_t)cell, (void *)number);
    }
    return &build->lots.items[number - 1].records;
}

static size_t deal(struct build *build, struct tree *tree)
{
    struct directory *directory = directory_of(build);
    struct record **records = build->records.items;
    size_t count = build->records.count;
    size_t effort = 1;
    build->lot_numbers.seed = directory->cells.seed;
    for (; build->at < count && effort < PIECE; build->at++, effort++) {
        records_prefetch(records, build->at, count);
        struct record *record = records[build->at];
        struct placement placement;
        if (!cut_place(&directory->cut, build->region, record, &placement)) {
            records[build->kept++] = record;
            continue;
        }
        for (int64_t cell; placement_next(&placement, &cell); effort++) {
            record_list *lot = lot_for(build, tree, cell);
            MUST(ARRAY_PUSH(lot, record));
        }
    }
    if (build->at == count) {
        directory->record_count += (uint32_t)(count - build->kept);
        build->records.count = build->kept;
        table_release(&build->lot_numbers, &tree->bodies);
        begin(build, descend);
    }
    return effort;
}

static size_t descend(struct build *build, struct tree *tree)
{
    (void)tree;
    struct directory *directory = directory_of(build);
    if (build->at < build->lots.count) {
        struct lot *lot = &build->lots.items[build->at];
        build->cell_region = cut_region(&directory->cut, build->region, lot->cell);
        build->child = build_new(&build->cell_region,
                                 table_get(&directory->cells, (uint64_t)lot->cell), lot->records);
        build->child->parent = build;
        lot->records = (record_list){0};
        return 1;
    }
    ARRAY_RELEASE(&build->lots);
    if (directory->first_cell_count == 0) {
        directory->first_record_count = directory->record_count;
        directory->first_cell_count = directory->cells.count;
    }
    if (directory_is_too_fine(directory)) {
        build_undo(build, directory);
    } else {
        build->directory++;
        begin(build, choose);
    }
    return 1;
}

static size_t condemn(struct build *build, struct tree *tree, struct directory *directory)
{
    size_t effort = directory->cells.count;
    uint64_t place = 0;
    for (struct table_slot *slot; (slot = table_next(&directory->cells, &place)) != NULL;) {
        MUST(ARRAY_PUSH(&build->ruins, slot->value));
    }
    table_release(&directory->cells, &tree->heap);
    return effort;
}

/* Frees a node. It lists and marks each record that is not marked yet, and condemns the cells. */
static size_t dismantle_node(struct build *build, struct tree *tree, struct leaf *leaf)
{
    size_t effort = 1 + leaf->count;
    for (uint32_t entry = 0; entry < leaf->count; entry++) {
        records_prefetch(leaf_records(leaf), entry, leaf->count);
        struct record *record = leaf_records(leaf)[entry];
        if (record != NULL && !record->is_marked) {
            record->is_marked = true;
            MUST(ARRAY_PUSH(&build->records, record));
        }
    }
    for (size_t i = 0; leaf->branches != NULL && i < leaf->branches->count; i++) {
        effort += condemn(build, tree, &leaf->branches->directories[i]);
    }
    heap_free(&tree->heap, leaf->branches);
    leaf_free(leaf, &tree->heap, &tree->bodies);
    return effort;
}

static size_t dismantle(struct build *build, struct tree *tree)
{
    if (build->at++ == 0) {
        size_t effort = condemn(build, tree, directory_of(build));
        branches_remove(&build->branches, &tree->heap, build->directory);
        return effort;
    }
    if (build->ruins.count > 0) {
        return dismantle_node(build, tree, build->ruins.items[--build->ruins.count]);
    }
    begin(build, unmark);
    return 1;
}

static size_t unmark(struct build *build, struct tree *tree)
{
    (void)tree;
    size_t first = build->at;
    size_t count = build->records.count;
    for (; build->at < MIN(count, first + PIECE); build->at++) {
        records_prefetch(build->records.items, build->at, count);
        build->records.items[build->at]->is_marked = false;
    }
    size_t effort = 1 + build->at - first;
    if (build->at == count) {
        begin(build, choose);
    }
    return effort;
}

static size_t add(struct build *build, struct tree *tree)
{
    if (build->at == build->records.count) {
        build->next = NULL;
        return 1;
    }
    leaf_add(build->leaf, &tree->heap, build->region, build->records.items[build->at++]);
    return ADD_EFFORT;
}

static size_t fill(struct build *build, struct tree *tree)
{
    (void)tree;
    size_t first = build->at;
    build->at = paint_entries(build->leaf, build->region, build->records.items,
                              build->records.count, first);
    build->next = build->at < build->leaf->capacity ? fill : NULL;
    return 1 + build->at - first;
}

/* Gives the finished node to the one above, or to `*result`, and returns the work above. */
static struct build *finish(struct build *build, struct tree *tree, struct leaf **result)
{
    struct build *parent = build->parent;
    if (build->leaf != NULL) {
        build->leaf->branches = build->branches;
    }
    if (parent == NULL) {
        *result = build->leaf;
    } else {
        table_set(&directory_of(parent)->cells, &tree->heap,
                  (uint64_t)parent->lots.items[parent->at++].cell, build->leaf);
        parent->child = NULL;
    }
    free_one(build);
    return parent;
}

void build_advance(struct build **build, struct tree *tree, size_t effort, struct leaf **leaf)
{
    struct build *inmost = *build;
    for (size_t spent = 0; inmost != NULL && spent < effort;) {
        spent += inmost->next(inmost, tree);
        if (inmost->child != NULL) {
            inmost = inmost->child;
        } else if (inmost->next == NULL) {
            inmost = finish(inmost, tree, leaf);
        }
    }
    *build = inmost;
}
