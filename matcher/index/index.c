#include "matcher/index/index.h"

#include "matcher/index/scratch.h"
#include "matcher/index/verify.h"

enum {
    LOAD_EFFORT = 1 << 15 /* In records handled. */
};

struct index {
    struct space space;
    struct tree tree;
    struct heap heap; /* For the records. */
    /* Each id's first record, among the tree's bodies. A filter that cannot match has none. */
    struct shelf filters;
    /* Ids. While one is here, its first record has this place where the id would be. */
    ARRAY(uint32_t) staged;
    record_list unstaged; /* For the tree's next load. */
    size_t count;
    size_t peak_count; /* Since the working arrays were last given back. */

    struct extraction extraction;
    struct walk walk;
    struct scan scan;
    struct verifier verifier;
};

bool index_kernel_is_available(enum index_kernel kernel)
{
    return kernel_choose(kernel) != NULL;
}

struct index *index_new(enum index_kernel kernel, uint64_t seed)
{
    MUST(index_kernel_is_available(kernel));
    struct index *index = must_allocate(sizeof *index);
    space_init(&index->space, seed);
    tree_init(&index->tree, seed);
    index->heap.alignment = 16;
    index->scan.kernel = kernel_choose(kernel);
    return index;
}

static void release_scratch(struct index *index)
{
    sample_release(&index->tree.sample);
    extraction_release(&index->extraction);
    walk_release(&index->walk);
    scan_release(&index->scan);
}

void index_free(struct index *index)
{
    if (index == NULL) {
        return;
    }
    release_scratch(index);
    ARRAY_RELEASE(&index->staged);
    ARRAY_RELEASE(&index->unstaged);
    space_release(&index->space);
    tree_release(&index->tree);
    heap_release(&index->heap);
    free(index);
}

size_t index_bytes(const struct index *index)
{
    return sizeof *index + space_bytes(&index->space) + tree_bytes(&index->tree) +
           index->heap.held_bytes + SCRATCH_BYTES(&index->staged) +
           extraction_bytes(&index->extraction) + walk_bytes(&index->walk) +
           scan_bytes(&index->scan);
}

bool index_is_loading(const struct index *index)
{
    return index->staged.count > 0 || index->unstaged.count > 0 || index->tree.load != NULL;
}

/* The last takes its place. */
static struct record *unstage(struct index *index, size_t place)
{
    uint32_t id = index->staged.items[place];
    uint32_t last = index->staged.items[place] = index->staged.items[--index->staged.count];
    ((struct record *)shelf_get(&index->filters, last))->id = (uint32_t)place;
    if (index->staged.count == 0) {
        ARRAY_RELEASE(&index->staged);
    }
    struct record *first = shelf_get(&index->filters, id);
    first->id = id;
    first->is_staged = false;
    return first;
}

void index_load(struct index *index)
{
    if (index->tree.load == NULL && index_is_loading(index)) {
        while (index->staged.count > 0) {
            struct record *record = unstage(index, index->staged.count - 1);
            for (; record != NULL; record = record_next(record)) {
                MUST(ARRAY_PUSH(&index->unstaged, record));
            }
            if (index->staged.count > 0 && index->staged.count % LOAD_EFFORT == 0) {
                return;
            }
        }
        tree_begin_load(&index->tree, index->unstaged);
        index->unstaged = (record_list){0};
    }
    tree_load(&index->tree, LOAD_EFFORT);
}

static void finish_load(struct index *index)
{
    while (index->unstaged.count > 0 || index->tree.load != NULL) {
        index_load(index);
    }
}

/* Returns the filter's first record, or NULL if it cannot match. */
static struct record *store(struct index *index, uint32_t id, const struct filter *filter)
{
    MUST(shelf_get(&index->filters, id) == NULL);
    struct normal_form form;
    normalise(&form, &index->space, filter);
    struct record *first = form.cover.count == 0 ? NULL : records_new(&index->heap, &form, id);
    normal_form_release(&form);
    if (first != NULL) {
        shelf_set(&index->filters, &index->tree.bodies, id, first);
        verifier_count(&index->verifier, first, 1);
        index->count++;
        index->peak_count = MAX(index->peak_count, index->count);
    }
    return first;
}

void index_stage(struct index *index, uint32_t id, const struct filter *filter)
{
    struct record *first = store(index, id, filter);
    if (first != NULL) {
        first->is_staged = true;
        first->id = (uint32_t)index->staged.count;
        MUST(ARRAY_PUSH(&index->staged, id));
    }
}

void index_insert(struct index *index, uint32_t id, const struct filter *filter)
{
    finish_load(index);
    struct record *record = store(index, id, filter);
    for (; record != NULL; record = record_next(record)) {
        tree_insert(&index->tree, record);
    }
}

void index_remove(struct index *index, uint32_t id)
{
    finish_load(index);
    struct record *first = shelf_get(&index->filters, id);
    if (first == NULL) {
        return;
    }
    if (first->is_staged) {
        unstage(index, first->id);
    } else {
        for (struct record *record = first; record != NULL; record = record_next(record)) {
            tree_remove(&index->tree, record);
        }
    }
    verifier_count(&index->verifier, first, -1);
    records_free(first, &index->heap, &index->space);
    shelf_set(&index->filters, &index->tree.bodies, id, NULL);
    if (--index->count <= index->peak_count / 2) {
        index->peak_count = index->count;
        release_scratch(index);
    }
}

static void repeat_first(struct index_matches *matches, size_t count)
{
    size_t each = matches->ids.count;
    uint32_t *ids = SCRATCH_ROOM(&matches->ids, each * (count - 1));
    for (size_t i = 0; i < each * (count - 1); i++) {
        ids[i] = matches->ids.items[i];
    }
    for (size_t event = 1; event <= count; event++) {
        matches->starts[event] = matches->ids.count = event * each;
    }
}

void index_match(struct index *index, const struct event *events, size_t count,
                 struct index_matches *matches)
{
    MUST(count >= 1 && count <= INDEX_BATCH_MAX);
    while (index_is_loading(index)) {
        index_load(index);
    }
    matches->ids.count = 0;
    memset(matches->starts, 0, (count + 1) * sizeof *matches->starts);
    if (index->tree.root == NULL) {
        return;
    }
    /* While no filter looks at an attribute, all events are alike. */
    size_t distinct = space_dimension_end(&index->space) == 0 ? 1 : count;
    extract(&index->extraction, &index->space, events, distinct);
    walk_tree(&index->walk, index->tree.root, &index->extraction);
    scan_leaves(&index->scan, &index->walk, &index->extraction);
    verify(&index->verifier, &index->scan, &index->extraction, events, matches);
    if (distinct < count) {
        repeat_first(matches, count);
    }
}
