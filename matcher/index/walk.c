#include "matcher/index/walk.h"

#include "matcher/index/prefetch.h"
#include "matcher/index/scratch.h"

enum {
    AHEAD = 12 /* In nodes. */
};

/* A look-up in a directory, whose slot is on its way to the cache. */
struct probe {
    const struct table *cells;
    struct table_slot *home;
    uint64_t cell;
    uint32_t event;
};

void walk_release(struct walk *walk)
{
    ARRAY_RELEASE(&walk->visits);
    ARRAY_RELEASE(&walk->nodes);
    ARRAY_RELEASE(&walk->probes);
}

size_t walk_bytes(const struct walk *walk)
{
    return SCRATCH_BYTES(&walk->visits) + SCRATCH_BYTES(&walk->nodes) +
           SCRATCH_BYTES(&walk->probes);
}

static inline void start_probe(struct walk *walk, const struct table *cells, int64_t cell,
                               uint32_t event)
{
    cells = table_part(cells, (uint64_t)cell);
    struct table_slot *home = table_home(cells, (uint64_t)cell);
    prefetch(home);
    MUST(ARRAY_PUSH(&walk->probes, (struct probe){cells, home, (uint64_t)cell, event}));
}

static void probe_thresholds(struct walk *walk, const struct directory *directory, int64_t own,
                             uint32_t event)
{
    uint64_t place = 0;
    for (struct table_slot *slot; (slot = table_next(&directory->cells, &place)) != NULL;) {
        int64_t cell = (int64_t)slot->key;
        if (directory->cut.kind == CUT_FLOORS ? cell <= own : cell >= own) {
            MUST(ARRAY_PUSH(&walk->probes,
                            (struct probe){&directory->cells, slot, slot->key, event}));
        }
    }
}

static void probe_directory(struct walk *walk, const struct directory *directory,
                            const struct extraction *extraction, uint32_t event)
{
    const struct cut *cut = &directory->cut;
    if (cut->kind == CUT_DIMENSIONS) {
        const size_t *starts = extraction->present_starts.items;
        for (size_t i = starts[event]; i < starts[event + 1]; i++) {
            start_probe(walk, &directory->cells, extraction->present.items[i], event);
        }
        return;
    }
    double key = point_key(extraction_point(extraction, event), cut->dimension);
    if (isnan(key)) {
        return;
    }
    if (cut->kind == CUT_NARROW) {
        start_probe(walk, &directory->cells, grid_cell(cut->grid, key), event);
    } else {
        probe_thresholds(walk, directory, grid_cell(cut->grid, key), event);
    }
}

static void finish_probes(struct walk *walk)
{
    struct visit *next = SCRATCH_ROOM(&walk->nodes, walk->probes.count);
    for (size_t i = 0; i < walk->probes.count; i++) {
        const struct probe *probe = &walk->probes.items[i];
        const struct leaf *leaf = table_probe(probe->cells, probe->home, probe->cell)->value;
        prefetch(leaf == NULL ? (const void *)probe : leaf); /* Page 0 would cost a page walk. */
        *next = (struct visit){.leaf = leaf, .event = probe->event};
        next += leaf != NULL;
    }
    walk->nodes.count = (size_t)(next - walk->nodes.items);
    walk->probes.count = 0;
}

/* `starts` has at i + 1 how many visits event i makes. */
static void sort_by_event(struct walk *walk, size_t *starts, size_t event_count)
{
    for (size_t event = 0; event < event_count; event++) {
        starts[event + 1] += starts[event];
    }
    struct visit *visits = SCRATCH_ROOM(&walk->visits, starts[event_count]);
    walk->visits.count = starts[event_count];
    for (size_t i = 0; i < walk->visits.count; i++) {
        visits[starts[walk->nodes.items[i].event]++] = walk->nodes.items[i];
    }
}

/* Looks at the nodes from `first` on. Those with entries stay, and the result is the new end. */
static size_t pass_level(struct walk *walk, size_t first, const struct extraction *extraction,
                         size_t *visit_counts)
{
    struct visit *nodes = walk->nodes.items;
    size_t end = walk->nodes.count;
    size_t kept = first;
    for (size_t i = first; i < end; i++) {
        if (i + AHEAD < end && nodes[i + AHEAD].leaf->branches != NULL) {
            prefetch_bytes(nodes[i + AHEAD].leaf->branches, 2 * CACHE_LINE_BYTES);
        }
        const struct leaf *leaf = nodes[i].leaf;
        uint32_t event = nodes[i].event;
        for (size_t j = 0; leaf->branches != NULL && j < leaf->branches->count; j++) {
            probe_directory(walk, &leaf->branches->directories[j], extraction, event);
        }
        nodes[kept] = (struct visit){leaf, event, (uint32_t)leaf_header_bytes(leaf)};
        kept += leaf->count > 0;
        visit_counts[event] += leaf->count > 0;
    }
    return walk->nodes.count = kept;
}

void walk_tree(struct walk *walk, const struct leaf *root, const struct extraction *extraction)
{
    size_t starts[INDEX_BATCH_MAX + 1] = {0};
    walk->visits.count = walk->nodes.count = 0;
    for (uint32_t event = 0; event < extraction->event_count; event++) {
        MUST(ARRAY_PUSH(&walk->nodes, (struct visit){.leaf = root, .event = event}));
    }
    for (size_t first = 0; first < walk->nodes.count; finish_probes(walk)) {
        first = pass_level(walk, first, extraction, starts + 1);
    }
    sort_by_event(walk, starts, extraction->event_count);
}
