/* Three visits are in hand at once: the columns of the farthest are being fetched, the rows of the
 * next, and the nearest is scanned. */
#include "matcher/index/scan.h"

#include "matcher/index/prefetch.h"
#include "matcher/index/scratch.h"

enum {
    AHEAD = 8,
    WORD_BITS = 64,
};

/* The planes that one event picks in one leaf. */
struct picks {
    const uint8_t *maybe[COLUMNS_MAX + 1];
    const uint8_t *sure[COLUMNS_MAX + 1];
    size_t maybe_count;
    size_t sure_count;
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

static inline void pick_rows(struct picks *picks, const struct leaf *leaf, struct point point)
{
    size_t used_bytes = howmany(leaf->count, 8);
    size_t plane_bytes = leaf_plane_bytes(leaf);
    const uint8_t *planes = leaf_plane(leaf, 0);
    size_t count = leaf->column_count;
    size_t sure_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &leaf->columns[i];
        size_t row = column_row(column, point_measure(point, column->dimension, column->scale));
        picks->maybe[i] = planes + (column->first_plane + (row << column->has_sure)) * plane_bytes;
        picks->sure[sure_count] = picks->maybe[i] + plane_bytes;
        sure_count += column->has_sure;
        prefetch_bytes(picks->maybe[i], column->has_sure * plane_bytes + used_bytes);
    }
    if (leaf->dead > 0 || count == 0) {
        picks->maybe[count++] = planes + PLANE_LIVE * plane_bytes;
        prefetch_bytes(planes + PLANE_LIVE * plane_bytes, used_bytes);
    }
    if (leaf->settles) {
        picks->sure[sure_count++] = planes + PLANE_SETTLED * plane_bytes;
        prefetch_bytes(planes + PLANE_SETTLED * plane_bytes, used_bytes);
    }
    if (leaf->has_guards) {
        prefetch_bytes(leaf_guards(leaf), leaf->count * sizeof(struct guard));
    }
    picks->maybe_count = count;
    picks->sure_count = sure_count;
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
static inline void emit(struct scan *scan, const struct leaf *leaf, const struct picks *picks,
                        struct point point, size_t first, uint64_t candidates)
{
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
        candidates = pass_guards(leaf_guards(leaf) + first, candidates, point);
    }
    struct record *const *records = leaf_records(leaf) + first;
    struct record *const **next = scan->unsure.items + scan->unsure.count;
    for (; candidates != 0; candidates &= candidates - 1) {
        *next = records + __builtin_ctzll(candidates);
        prefetch(*next++);
    }
    scan->unsure.count = (size_t)(next - scan->unsure.items);
}

static inline void scan_leaf(struct scan *scan, const struct leaf *leaf, const struct picks *picks,
                             struct point point)
{
    MUST(ARRAY_RESERVE(&scan->sure, scan->sure.count + leaf->count));
    MUST(ARRAY_RESERVE(&scan->unsure, scan->unsure.count + leaf->count));
    if (leaf->count <= WORD_BITS) {
        emit(scan, leaf, picks, point, 0, intersect_word(picks->maybe, picks->maybe_count, 0));
        return;
    }
    size_t word_count = howmany(leaf->count, WORD_BITS);
    for (size_t first = 0; first < word_count; first += KERNEL_WORDS_MAX) {
        uint64_t words[KERNEL_WORDS_MAX];
        uint64_t filled = scan->kernel(picks->maybe, picks->maybe_count, first,
                                       MIN(word_count - first, KERNEL_WORDS_MAX), words);
        for (; filled != 0; filled &= filled - 1) {
            size_t word = (size_t)__builtin_ctzll(filled);
            emit(scan, leaf, picks, point, (first + word) * WORD_BITS, words[word]);
        }
    }
}

void scan_leaves(struct scan *scan, const struct walk *walk, const struct extraction *extraction)
{
    const struct visit *visits = walk->visits.items;
    size_t count = walk->visits.count;
    struct picks picks[AHEAD];
    for (size_t i = 0; i < MIN(count, AHEAD); i++) {
        pick_rows(&picks[i], visits[i].leaf, extraction_point(extraction, visits[i].event));
    }
    scan->sure.count = scan->unsure.count = 0;
    for (size_t event = 0, i = 0; event < extraction->event_count; event++) {
        for (; i < count && visits[i].event == event; i++) {
            if (i + 2 * AHEAD < count) {
                const struct leaf *far = visits[i + 2 * AHEAD].leaf;
                prefetch_bytes(far, sizeof *far + far->column_count * sizeof(struct column));
            }
            scan_leaf(scan, visits[i].leaf, &picks[i % AHEAD], extraction_point(extraction, event));
            if (i + AHEAD < count) {
                struct visit next = visits[i + AHEAD];
                pick_rows(&picks[i % AHEAD], next.leaf, extraction_point(extraction, next.event));
            }
        }
        scan->sure_starts[event + 1] = scan->sure.count;
        scan->unsure_starts[event + 1] = scan->unsure.count;
    }
}
