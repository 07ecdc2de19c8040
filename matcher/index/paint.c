#include "matcher/index/paint.h"

#include <float.h>

enum {
    PAINTED_MAX = 8 * BLOCK_ENTRIES,
    GUESSES = 32,
    WORD_BITS = 64,
};

/* Flips the entry's bit in each of `rows`, which lie `stride` bytes apart. */
static void flip_bits(uint8_t *first_row, size_t stride, uint64_t rows, uint32_t entry)
{
    uint8_t bit = (uint8_t)(1 << entry % 8);
    for (first_row += entry / 8; rows != 0; rows &= rows - 1) {
        first_row[(size_t)__builtin_ctzll(rows) * stride] ^= bit;
    }
}

static float round_down(double key)
{
    float rounded = (float)MIN(MAX(key, -FLT_MAX), FLT_MAX);
    return rounded <= key ? rounded : nextafterf(rounded, -INFINITY);
}

/* Keeps a point, or else the first test that is offered. */
static void offer_guard(struct guard *guard, const struct clip *clip)
{
    if (clip_needs_key(clip)) {
        struct interval hull = clip_hull(clip);
        if (guard->dimension == GUARD_NONE || (hull.low == hull.high && guard->low < guard->high)) {
            *guard = (struct guard){clip->test->dimension, round_down(hull.low),
                                    -round_down(-hull.high)};
        }
    }
}

/* For each plane of each column, the rows in which each of 64 entries has its bit cleared, since a
 * vacant one passes every row. A sure bit is read only where the maybe bit is set. */
struct marks {
    uint64_t rows[COLUMNS_MAX][2][WORD_BITS]; /* Maybe, and then sure. */
};

/* Finds a dimension's column, mostly at the first guess. */
struct finder {
    const struct column *guesses[GUESSES];
};

static void finder_init(struct finder *finder, const struct leaf *leaf)
{
    *finder = (struct finder){0};
    for (size_t i = leaf->column_count; i-- > 0;) {
        finder->guesses[leaf->columns[i].dimension % GUESSES] = &leaf->columns[i];
    }
}

static inline const struct column *find_column(const struct finder *finder, const struct leaf *leaf,
                                               uint32_t dimension)
{
    const struct column *guess = finder->guesses[dimension % GUESSES];
    return guess == NULL || guess->dimension == dimension
               ? guess
               : column_among(leaf->columns, leaf->column_count, dimension);
}

static inline uint64_t all_rows(const struct column *column)
{
    return UINT64_MAX >> (COLUMN_ROWS_MAX - 1 - column->absent_row);
}

/* The commonest case, which needs no clip: no event comes to the rows outside the region. */
static inline uint64_t rows_of_interval(const struct column *column, const struct test *test)
{
    struct interval interval = test_interval(test, 0);
    return rows_between(column_row_of_key(column, interval.low),
                        column_row_of_key(column, interval.high) + 1) |
           (uint64_t)test->admits_absent << column->absent_row;
}

/* False if the column's bits cannot be sure of the clip. */
static bool mark_clip(const struct column *column, const struct clip *clip,
                      uint64_t rows[2][WORD_BITS], size_t bit)
{
    struct verdicts verdicts = column_verdicts(column, clip);
    rows[0][bit] = all_rows(column) & ~verdicts.maybe;
    rows[1][bit] = verdicts.maybe & ~verdicts.sure;
    return column->has_sure || rows[1][bit] == 0;
}

/* Adds the record to all but the columns' planes, and gives its marks for each column that it
 * tests. The others are left as they are. */
static void enter(struct leaf *leaf, const struct finder *finder, const struct region *region,
                  struct record *record, struct marks *marks)
{
    uint32_t entry = leaf->count++;
    size_t bit = entry % WORD_BITS;
    bool is_settled = leaf->settles && !record->has_residual;
    struct guard guard = {.dimension = GUARD_NONE};
    const struct test *end = record_tests_end(record);
    for (const struct test *test = record_tests(record); test < end; test = test_next(test)) {
        const struct column *column = find_column(finder, leaf, test->dimension);
        struct clip clip;
        if (column != NULL && !leaf->settles && !test->has_count) {
            marks->rows[column - leaf->columns][0][bit] =
                all_rows(column) & ~rows_of_interval(column, test);
        } else if (!region_clip_test(region, test, &clip)) {
            continue;
        } else if (column != NULL) {
            is_settled &= mark_clip(column, &clip, marks->rows[column - leaf->columns], bit);
        } else {
            is_settled = false;
            offer_guard(&guard, &clip);
        }
    }
    flip_bits(leaf_plane(leaf, 0), leaf_plane_bytes(leaf),
              1U << PLANE_LIVE | (unsigned)is_settled << PLANE_SETTLED, entry);
    if (leaf->column_count > 0) {
        leaf_summaries(leaf)[entry / BLOCK_ENTRIES] |= ~marks->rows[0][0][bit];
    }
    leaf_records(leaf)[entry] = record;
    if (leaf->settles) {
        leaf_ids(leaf)[entry] = record->id;
    }
    if (leaf->has_guards) {
        leaf_guards(leaf)[entry] = guard;
    }
}

void paint_entry(struct leaf *leaf, const struct region *region, struct record *record)
{
    uint32_t entry = leaf->count;
    size_t bit = entry % WORD_BITS;
    struct marks marks;
    for (size_t i = 0; i < leaf->column_count; i++) {
        marks.rows[i][0][bit] = marks.rows[i][1][bit] = 0;
    }
    struct finder finder;
    finder_init(&finder, leaf);
    enter(leaf, &finder, region, record, &marks);
    for (size_t i = 0; i < leaf->column_count; i++) {
        const struct column *column = &leaf->columns[i];
        for (size_t plane = 0; plane <= column->has_sure; plane++) {
            flip_bits(leaf_plane(leaf, column->first_plane + plane),
                      leaf_plane_bytes(leaf) << column->has_sure, marks.rows[i][plane][bit], entry);
        }
    }
}

/* Bit j of word i changes places with bit i of word j. It swaps ever smaller squares. */
static void transpose(uint64_t words[WORD_BITS])
{
    uint64_t mask = UINT32_MAX;
#pragma GCC unroll 6
    for (unsigned side = WORD_BITS / 2; side > 0; side /= 2, mask ^= mask << side) {
        for (unsigned square = 0; square < WORD_BITS; square += 2 * side) {
            for (unsigned i = square; i < square + side; i++) {
                uint64_t difference = (words[i] >> side ^ words[i + side]) & mask;
                words[i] ^= difference << side;
                words[i + side] ^= difference;
            }
        }
    }
}

/* Writes the inverse of a word of a plane in each row, or as much of it as the plane has. */
static void store_rows(uint8_t *at, size_t stride, size_t size, const uint64_t *words, size_t count)
{
    for (size_t row = 0; row < count; row++, at += stride) {
        if (size >= sizeof *words) {
            store_u64(at, ~words[row]);
        }
        for (size_t byte = 0; size < sizeof *words && byte < size; byte++) {
            at[byte] = (uint8_t)(~words[row] >> 8 * byte);
        }
    }
}

/* Writes the columns' bits for the 64 entries from `first`. */
static void paint_word(struct leaf *leaf, size_t first, struct marks *marks)
{
    size_t plane_bytes = leaf_plane_bytes(leaf);
    for (size_t i = 0; i < leaf->column_count; i++) {
        const struct column *column = &leaf->columns[i];
        for (size_t plane = 0; plane <= column->has_sure; plane++) {
            uint64_t *words = marks->rows[i][plane];
            if (first < leaf->count) {
                transpose(words);
            }
            store_rows(leaf_plane(leaf, column->first_plane + plane) + first / 8,
                       plane_bytes << column->has_sure, plane_bytes - first / 8, words,
                       column->absent_row + 1U);
        }
    }
}

/* Twice the row in the middle of the record's test. One with no such test goes last. */
static uint8_t rank_on(const struct column *column, const struct record *record)
{
    const struct test *end = record_tests_end(record);
    for (const struct test *test = record_tests(record); test < end; test = test_next(test)) {
        if (test->dimension == column->dimension && test_count(test) > 0) {
            double low = test_interval(test, 0).low;
            double high = test_interval(test, test_count(test) - 1).high;
            return (uint8_t)(column_row_of_key(column, low) + column_row_of_key(column, high));
        }
    }
    return 2 * COLUMN_ROWS_MAX - 1;
}

static void sort_on(const struct column *column, struct record **records, size_t count)
{
    struct record *unsorted[PAINTED_MAX];
    uint8_t ranks[PAINTED_MAX];
    uint32_t starts[2 * COLUMN_ROWS_MAX + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        records_prefetch(records, i, count);
        unsorted[i] = records[i];
        ranks[i] = rank_on(column, records[i]);
        starts[ranks[i] + 1]++;
    }
    for (size_t rank = 0; rank < 2 * COLUMN_ROWS_MAX; rank++) {
        starts[rank + 1] += starts[rank];
    }
    for (size_t i = 0; i < count; i++) {
        records[starts[ranks[i]]++] = unsorted[i];
    }
}

size_t paint_entries(struct leaf *leaf, const struct region *region, struct record **records,
                     size_t count, size_t first)
{
    size_t end = MIN(first + PAINTED_MAX, leaf->capacity);
    if (leaf->column_count > 0 && first + BLOCK_ENTRIES < count) {
        sort_on(&leaf->columns[0], records + first, MIN(count, end) - first);
    }
    struct finder finder;
    finder_init(&finder, leaf);
    for (; first < end; first += WORD_BITS) {
        struct marks marks;
        for (size_t i = 0; i < leaf->column_count; i++) {
            memset(marks.rows[i], 0, sizeof marks.rows[i][0] << leaf->columns[i].has_sure);
        }
        for (size_t i = first; i < MIN(count, first + WORD_BITS); i++) {
            records_prefetch(records, i, count);
            enter(leaf, &finder, region, records[i], &marks);
        }
        paint_word(leaf, first, &marks);
    }
    return end;
}
