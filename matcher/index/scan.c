/* A leaf is scanned in blocks, each a cache line of every picked plane. A block's lines are asked
 * for a few blocks before they are read. The pace must be even: a processor drops the prefetches
 * that it has no room for, and then waits for each of those lines in turn. */
#include "matcher/index/scan.h"

#include "matcher/index/prefetch.h"
#include "matcher/index/scratch.h"

enum {
    HEADERS_AHEAD = 6, /* In visits. */
    BLOCKS_AHEAD = 6,
    RING_SIZE = 16,
    WORD_BITS = 64,
    SCALAR_ENTRIES_MAX = 2 * WORD_BITS,
    GUARDS_FETCHED_MAX = 64,
};

/* The planes that one event picks in one leaf. */
struct picks {
    const struct leaf *leaf;
    size_t event;
    struct point point;
    size_t maybe_count;
    size_t sure_count;
    const uint8_t *maybe[COLUMNS_MAX + 1];
    const uint8_t *sure[COLUMNS_MAX + 1];
};

struct block {
    const struct picks *picks;
    size_t first; /* Entry. */
};

/* Rings, with the counts of all that has gone through them. */
struct pipeline {
    struct picks picks[RING_SIZE];
    struct block blocks[RING_SIZE];
    size_t picked;
    size_t asked;
    size_t scanned;
};

void scan_release(struct scan *scan)
{
    ARRAY_RELEASE(&scan->sure);
    ARRAY_RELEASE(&scan->unsure);
}

size_t scan_bytes(const struct scan *scan)
{
    return SCRATCH_BYTES(&scan->sure) + SCRATCH_BYTES(&scan->unsure);
}

/* Returns the row of the first column, or 0. */
static inline size_t pick_rows(struct picks *picks, struct visit visit, struct point point)
{
    const struct leaf *leaf = visit.leaf;
    size_t plane_bytes = leaf_plane_bytes(leaf);
    const uint8_t *planes = leaf_plane(leaf, 0);
    size_t count = leaf->column_count;
    size_t sure_count = 0;
    size_t row = 0;
    for (size_t i = count; i-- > 0;) {
        const struct column *column = &leaf->columns[i];
        row = column_row(column, point_measure(point, column->dimension, column->scale));
        picks->maybe[i] = planes + (column->first_plane + (row << column->has_sure)) * plane_bytes;
        picks->sure[sure_count] = picks->maybe[i] + plane_bytes;
        sure_count += column->has_sure;
    }
    if (leaf->dead > 0 || count == 0) {
        picks->maybe[count++] = planes + PLANE_LIVE * plane_bytes;
    }
    if (leaf->settles) {
        picks->sure[sure_count++] = planes + PLANE_SETTLED * plane_bytes;
    }
    picks->leaf = leaf;
    picks->event = visit.event;
    picks->point = point;
    picks->maybe_count = count;
    picks->sure_count = sure_count;
    return row;
}

/* What is read of a plane in a leaf of one block may straddle two lines. */
PREFETCHER void prefetch_planes(const uint8_t *const *planes, size_t count, size_t first,
                                size_t last)
{
    for (size_t i = 0; i < count; i++) {
        prefetch(planes[i] + first);
        if (last > first) {
            prefetch(planes[i] + last);
        }
    }
}

PREFETCHER void prefetch_block(struct block block)
{
    const struct picks *picks = block.picks;
    const struct leaf *leaf = picks->leaf;
    size_t plane_bytes = leaf_plane_bytes(leaf);
    size_t first = block.first / 8;
    bool may_straddle = plane_bytes < CACHE_LINE_BYTES && (plane_bytes & (plane_bytes - 1)) != 0;
    size_t bytes_at_once =
        leaf->count > SCALAR_ENTRIES_MAX ? KERNEL_BYTES_AT_ONCE : sizeof(uint64_t);
    size_t last = may_straddle ? (plane_bytes - 1) | (bytes_at_once - 1) : first;
    prefetch_planes(picks->maybe, picks->maybe_count, first, last);
    prefetch_planes(picks->sure, picks->sure_count, first, last);
    if (leaf->has_guards && block.first == 0) {
        prefetch_bytes(leaf_guards(leaf),
                       MIN(leaf->count, GUARDS_FETCHED_MAX) * sizeof(struct guard));
    }
}

static inline uint64_t intersect_word(const uint8_t *const *planes, size_t count, size_t first)
{
    uint64_t word = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        word &= load_u64(planes[i] + first / 8);
    }
    return word;
}

static inline uint64_t pass_guards(const struct guard *guards, uint64_t candidates,
                                   struct point point)
{
    for (uint64_t rest = candidates; rest != 0; rest &= rest - 1) {
        int entry = __builtin_ctzll(rest);
        const struct guard *guard = &guards[entry];
        if (guard->dimension != GUARD_NONE) {
            double key = point_key(point, guard->dimension);
            candidates ^= (uint64_t) !((guard->low <= key) & (key <= guard->high)) << entry;
        }
    }
    return candidates;
}

/* Lists the candidates among the 64 entries from `first`. The lists have room. */
static inline void emit(struct scan *scan, const struct picks *picks, size_t first,
                        uint64_t candidates)
{
    const struct leaf *leaf = picks->leaf;
    candidates &= UINT64_MAX >> (WORD_BITS - MIN(leaf->count - first, WORD_BITS));
    if (leaf->settles) {
        uint64_t sure = candidates & intersect_word(picks->sure, picks->sure_count, first);
        candidates ^= sure;
        const uint32_t *ids = leaf_ids(leaf) + first;
        const uint32_t **next = scan->sure.items + scan->sure.count;
        for (; sure != 0; sure &= sure - 1) {
            *next = ids + __builtin_ctzll(sure);
            prefetch(*next++);
        }
        scan->sure.count = (size_t)(next - scan->sure.items);
    }
    if (leaf->has_guards) {
        candidates = pass_guards(leaf_guards(leaf) + first, candidates, picks->point);
    }
    struct record *const *records = leaf_records(leaf) + first;
    struct record *const **next = scan->unsure.items + scan->unsure.count;
    for (; candidates != 0; candidates &= candidates - 1) {
        *next++ = records + __builtin_ctzll(candidates);
    }
    scan->unsure.count = (size_t)(next - scan->unsure.items);
}

static inline __attribute__((always_inline)) void scan_block(struct scan *scan, struct block block)
{
    const struct picks *picks = block.picks;
    size_t count = MIN(picks->leaf->count - block.first, BLOCK_ENTRIES);
    MUST(ARRAY_RESERVE(&scan->sure, scan->sure.count + count));
    MUST(ARRAY_RESERVE(&scan->unsure, scan->unsure.count + count));
    if (count <= SCALAR_ENTRIES_MAX) {
        for (size_t first = block.first; first < block.first + count; first += WORD_BITS) {
            emit(scan, picks, first, intersect_word(picks->maybe, picks->maybe_count, first));
        }
    } else {
        uint64_t words[KERNEL_WORDS_MAX];
        uint64_t filled = scan->kernel(picks->maybe, picks->maybe_count, block.first / WORD_BITS,
                                       howmany(count, WORD_BITS), words);
        for (; filled != 0; filled &= filled - 1) {
            size_t word = (size_t)__builtin_ctzll(filled);
            emit(scan, picks, block.first + word * WORD_BITS, words[word]);
        }
    }
    scan->sure_starts[picks->event + 1] = scan->sure.count;
    scan->unsure_starts[picks->event + 1] = scan->unsure.count;
}

static inline void ask(struct scan *scan, struct pipeline *pipeline, struct block block)
{
    prefetch_block(pipeline->blocks[pipeline->asked++ % RING_SIZE] = block);
    if (pipeline->asked > BLOCKS_AHEAD) {
        scan_block(scan, pipeline->blocks[pipeline->scanned++ % RING_SIZE]);
    }
}

static inline void visit_leaf(struct scan *scan, struct pipeline *pipeline, struct visit visit,
                              struct point point)
{
    const struct leaf *leaf = visit.leaf;
    struct picks *picks = &pipeline->picks[pipeline->picked % RING_SIZE];
    size_t row = pick_rows(picks, visit, point);
    size_t asked = pipeline->asked;
    for (size_t first = 0; first < leaf->count; first += BLOCK_ENTRIES) {
        if (leaf->column_count == 0 || leaf_summaries(leaf)[first / BLOCK_ENTRIES] >> row & 1) {
            ask(scan, pipeline, (struct block){picks, first});
        }
    }
    pipeline->picked += pipeline->asked > asked;
}

void scan_leaves(struct scan *scan, const struct walk *walk, const struct extraction *extraction)
{
    size_t event_count = extraction->event_count;
    scan->sure.count = scan->unsure.count = 0;
    memset(scan->sure_starts, 0, (event_count + 1) * sizeof(size_t));
    memset(scan->unsure_starts, 0, (event_count + 1) * sizeof(size_t));

    const struct visit *visits = walk->visits.items;
    struct pipeline pipeline;
    pipeline.picked = pipeline.asked = pipeline.scanned = 0;
    for (size_t i = 0; i < walk->visits.count; i++) {
        if (i + HEADERS_AHEAD < walk->visits.count) {
            prefetch_bytes(visits[i + HEADERS_AHEAD].leaf, visits[i + HEADERS_AHEAD].header_bytes);
        }
        visit_leaf(scan, &pipeline, visits[i], extraction_point(extraction, visits[i].event));
    }
    while (pipeline.scanned < pipeline.asked) {
        scan_block(scan, pipeline.blocks[pipeline.scanned++ % RING_SIZE]);
    }
    for (size_t event = 0; event < event_count; event++) { /* For those that scanned no block. */
        scan->sure_starts[event + 1] = MAX(scan->sure_starts[event + 1], scan->sure_starts[event]);
        scan->unsure_starts[event + 1] =
            MAX(scan->unsure_starts[event + 1], scan->unsure_starts[event]);
    }
}
