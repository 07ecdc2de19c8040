/* A leaf is scanned in blocks, each a cache line of every picked plane. A block's lines are asked
 * for a few blocks before they are read. The pace must be even: a processor drops the prefetches
 * that it has no room for, and then waits for each of those lines in turn. */
#include "matcher/index/scan.h"

#include "matcher/index/prefetch.h"
#include "matcher/index/scratch.h"

/* Inlined, these would leave the loops around them short of registers. */
#define APART static __attribute__((noinline))

enum {
    HEADERS_AHEAD = 4, /* In visits. */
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
    uint32_t first; /* Entry. */
    uint32_t count;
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

static void pick_sure_rows(struct picks *picks, const struct leaf *leaf)
{
    for (size_t i = 0; i < leaf->column_count; i++) {
        picks->sure[picks->sure_count] = picks->maybe[i] + leaf_plane_bytes(leaf);
        picks->sure_count += leaf->columns[i].has_sure;
    }
    picks->sure[picks->sure_count++] = leaf_plane(leaf, PLANE_SETTLED);
}

/* Returns the row of the first column, or 0. */
APART size_t pick_rows(struct picks *restrict picks, const struct leaf *leaf, struct point point)
{
    size_t plane_bytes = leaf_plane_bytes(leaf);
    const uint8_t *planes = leaf_plane(leaf, 0);
    size_t row = 0;
    const uint8_t **maybe = picks->maybe + leaf->column_count;
    for (const struct column *column = leaf->columns + leaf->column_count;
         column-- > leaf->columns;) {
        row = column_row(column, point_measure(point, column->dimension, column->scale));
        *--maybe = planes + (column->first_plane + (row << column->has_sure)) * plane_bytes;
    }
    picks->maybe[leaf->column_count] = leaf_plane(leaf, PLANE_LIVE);
    picks->maybe_count = leaf->column_count + (size_t)(leaf->dead > 0 || leaf->column_count == 0);
    picks->sure_count = 0;
    if (leaf->settles) {
        pick_sure_rows(picks, leaf);
    }
    return row;
}

PREFETCHER void prefetch_planes(const struct picks *picks, size_t offset)
{
    for (size_t i = 0; i < picks->maybe_count; i++) {
        prefetch(picks->maybe[i] + offset);
    }
    for (size_t i = 0; i < picks->sure_count; i++) {
        prefetch(picks->sure[i] + offset);
    }
}

/* What is read of a plane in a leaf of one block may straddle two lines. */
PREFETCHER void prefetch_rest(const struct picks *picks, const struct leaf *leaf)
{
    size_t plane_bytes = leaf_plane_bytes(leaf);
    if (plane_bytes < CACHE_LINE_BYTES && (plane_bytes & (plane_bytes - 1)) != 0) {
        size_t at_once = leaf->count > SCALAR_ENTRIES_MAX ? KERNEL_BYTES_AT_ONCE : sizeof(uint64_t);
        prefetch_planes(picks, (plane_bytes - 1) | (at_once - 1));
    }
    if (leaf->has_guards) {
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

/* Lists the sure matches among the 64 entries from `first`, and returns those still in doubt. */
static inline uint64_t settle(struct scan *scan, const struct picks *picks, size_t first,
                              uint64_t candidates)
{
    uint64_t sure = candidates & intersect_word(picks->sure, picks->sure_count, first);
    const uint32_t *ids = leaf_ids(picks->leaf) + first;
    const uint32_t **next = SCRATCH_ROOM(&scan->sure, WORD_BITS);
    for (uint64_t rest = sure; rest != 0; rest &= rest - 1) {
        *next = ids + __builtin_ctzll(rest);
        prefetch(*next++);
    }
    scan->sure_starts[picks->event + 1] = scan->sure.count = (size_t)(next - scan->sure.items);
    return candidates ^ sure;
}

/* Lists the block's candidates. Bit i of `filled` says whether word i has any. */
APART void emit(struct scan *scan, const struct block *block, uint64_t *words, uint64_t filled)
{
    const struct picks *picks = block->picks;
    const struct leaf *leaf = picks->leaf;
    words[(block->count - 1) / WORD_BITS] &= UINT64_MAX >> -block->count % WORD_BITS;
    for (uint64_t rest = leaf->settles || leaf->has_guards ? filled : 0; rest != 0;
         rest &= rest - 1) {
        size_t word = (size_t)__builtin_ctzll(rest);
        size_t first = block->first + word * WORD_BITS;
        if (leaf->settles) {
            words[word] = settle(scan, picks, first, words[word]);
        }
        if (leaf->has_guards) {
            words[word] = pass_guards(leaf_guards(leaf) + first, words[word], picks->point);
        }
    }
    struct record *const *records = leaf_records(leaf) + block->first;
    struct record *const **next = SCRATCH_ROOM(&scan->unsure, BLOCK_ENTRIES);
    for (; filled != 0; filled &= filled - 1) {
        size_t word = (size_t)__builtin_ctzll(filled);
        for (uint64_t rest = words[word]; rest != 0; rest &= rest - 1) {
            *next++ = records + word * WORD_BITS + __builtin_ctzll(rest);
        }
    }
    scan->unsure_starts[picks->event + 1] = scan->unsure.count =
        (size_t)(next - scan->unsure.items);
}

static inline void scan_block(struct scan *scan, const struct block *block)
{
    const struct picks *picks = block->picks;
    size_t count = howmany((size_t)block->count, WORD_BITS);
    uint64_t words[KERNEL_WORDS_MAX];
    uint64_t filled = 0;
    if (block->count > SCALAR_ENTRIES_MAX) {
        filled =
            scan->kernel(picks->maybe, picks->maybe_count, block->first / WORD_BITS, count, words);
    } else {
        for (size_t i = 0; i < count; i++) {
            words[i] =
                intersect_word(picks->maybe, picks->maybe_count, block->first + i * WORD_BITS);
            filled |= (uint64_t)(words[i] != 0) << i;
        }
    }
    if (filled != 0) {
        emit(scan, block, words, filled);
    }
}

static inline void visit_leaf(struct scan *scan, struct pipeline *pipeline, struct visit visit,
                              struct point point)
{
    const struct leaf *leaf = visit.leaf;
    struct picks *picks = &pipeline->picks[pipeline->picked % RING_SIZE];
    picks->leaf = leaf;
    picks->event = visit.event;
    picks->point = point;
    size_t row = pick_rows(picks, leaf, point);
    size_t asked = pipeline->asked;
    for (uint32_t first = 0; first < leaf->count; first += BLOCK_ENTRIES) {
        if (leaf->column_count > 0 && !(leaf_summaries(leaf)[first / BLOCK_ENTRIES] >> row & 1)) {
            continue;
        }
        prefetch_planes(picks, first / 8);
        pipeline->blocks[pipeline->asked++ % RING_SIZE] =
            (struct block){picks, first, MIN(leaf->count - first, BLOCK_ENTRIES)};
        if (pipeline->asked > BLOCKS_AHEAD) {
            scan_block(scan, &pipeline->blocks[pipeline->scanned++ % RING_SIZE]);
        }
    }
    if (pipeline->asked > asked) {
        prefetch_rest(picks, leaf);
        pipeline->picked++;
    }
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
        scan_block(scan, &pipeline.blocks[pipeline.scanned++ % RING_SIZE]);
    }
    for (size_t event = 0; event < event_count; event++) { /* For those that had no candidates. */
        scan->sure_starts[event + 1] = MAX(scan->sure_starts[event + 1], scan->sure_starts[event]);
        scan->unsure_starts[event + 1] =
            MAX(scan->unsure_starts[event + 1], scan->unsure_starts[event]);
    }
}
