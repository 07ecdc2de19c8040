#include "matcher/index/index.h"

#include "matcher/index/prefetch.h"
#include "matcher/index/scan.h"
#include "matcher/index/scratch.h"

enum {
    VERIFY_AHEAD = 24
};

struct index {
    struct space space;
    struct tree tree;
    struct heap heap;     /* For the records and `filters`. */
    struct shelf filters; /* Each id's first record. A filter that cannot match has none. */
    size_t count;
    size_t peak_count; /* Since the working arrays were last given back. */
    uint64_t event_serial;

    struct extraction extraction;
    struct walk walk;
    struct scan scan;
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
    space_release(&index->space);
    tree_release(&index->tree);
    heap_release(&index->heap);
    free(index);
}

size_t index_bytes(const struct index *index)
{
    return sizeof *index + space_bytes(&index->space) + tree_bytes(&index->tree) +
           index->heap.held_bytes + extraction_bytes(&index->extraction) +
           walk_bytes(&index->walk) + scan_bytes(&index->scan);
}

void index_insert(struct index *index, uint32_t id, const struct filter *filter)
{
    MUST(shelf_get(&index->filters, id) == NULL);
    struct normal_form form;
    normalise(&form, &index->space, filter);
    struct record *first = form.cover.count == 0 ? NULL : records_new(&index->heap, &form, id);
    normal_form_release(&form);
    if (first == NULL) {
        return;
    }
    shelf_set(&index->filters, &index->heap, id, first);
    for (struct record *record = first; record != NULL; record = record_next(record)) {
        tree_insert(&index->tree, record);
    }
    index->count++;
    index->peak_count = MAX(index->peak_count, index->count);
}

void index_remove(struct index *index, uint32_t id)
{
    struct record *first = shelf_get(&index->filters, id);
    if (first == NULL) {
        return;
    }
    for (struct record *record = first; record != NULL; record = record_next(record)) {
        tree_remove(&index->tree, record);
    }
    records_free(first, &index->heap, &index->space);
    shelf_set(&index->filters, &index->heap, id, NULL);
    if (--index->count <= index->peak_count / 2) {
        index->peak_count = index->count;
        release_scratch(index);
    }
}

PREFETCHER void prefetch_record(const struct scan *scan, size_t place)
{
    if (place < scan->unsure.count) {
        const char *record = (const char *)*scan->unsure.items[place];
        prefetch(record);
        prefetch(record + CACHE_LINE_BYTES);
    }
}

/* Writes the ids that one event matches, and returns the address after them. */
static uint32_t *collect(struct index *index, const struct event *events, size_t event,
                         uint32_t *ids)
{
    const struct scan *scan = &index->scan;
    for (size_t i = scan->sure_starts[event]; i < scan->sure_starts[event + 1]; i++) {
        *ids++ = *scan->sure.items[i];
    }
    struct point point = extraction_point(&index->extraction, event);
    uint64_t serial = ++index->event_serial;
    for (size_t i = scan->unsure_starts[event]; i < scan->unsure_starts[event + 1]; i++) {
        prefetch_record(scan, i + VERIFY_AHEAD);
        const struct record *record = *scan->unsure.items[i];
        bool matches = record_holds(record, point);
        if (record->has_residual && matches) {
            matches = residual_accepts(record_residual(record), &events[event], point, serial);
        }
        *ids = record->id;
        ids += matches;
    }
    return ids;
}

static void collect_all(struct index *index, const struct event *events, size_t count,
                        struct index_matches *matches)
{
    for (size_t i = 0; i < VERIFY_AHEAD; i++) {
        prefetch_record(&index->scan, i);
    }
    uint32_t *ids = SCRATCH_ROOM(&matches->ids, index->scan.sure.count + index->scan.unsure.count);
    for (size_t event = 0; event < count; event++) {
        ids = collect(index, events, event, ids);
        matches->starts[event + 1] = (size_t)(ids - matches->ids.items);
    }
    matches->ids.count = matches->starts[count];
}

void index_match(struct index *index, const struct event *events, size_t count,
                 struct index_matches *matches)
{
    MUST(count >= 1 && count <= INDEX_BATCH_MAX);
    matches->ids.count = 0;
    memset(matches->starts, 0, (count + 1) * sizeof *matches->starts);
    if (index->tree.root == NULL) {
        return;
    }
    extract(&index->extraction, &index->space, events, count);
    walk_tree(&index->walk, index->tree.root, &index->extraction);
    scan_leaves(&index->scan, &index->walk, &index->extraction);
    collect_all(index, events, count, matches);
}
