#include "matcher/index/leaf.h"

#include <float.h>

#include "matcher/index/prefetch.h"
#include "proto/base/must.h"

enum {
    /* A larger leaf finds an entry by a table, which it makes at its first removal. */
    SEARCHED_MAX = 8192,
    PREFETCH_AHEAD = 8,
    /* From this many entries on, a leaf's planes are whole words, and transposing pays. */
    PAINTED_AT_ONCE_MIN = 32,
    WORD_BITS = 64,
    LINE_BITS = 8 * CACHE_LINE_BYTES,
};

/* Somewhat more, so that a plane is whole bytes, words or cache lines. */
static size_t capacity_for(size_t count)
{
    if (count < 64) {
        return count <= 1 ? count : (size_t)2 << (63 - __builtin_clzll(count));
    }
    size_t step = count < 256 ? 64 : count < 400 ? 128 : LINE_BITS;
    return roundup(count + count / 5, step);
}

/* It follows the leaf's last array, in those that have it. */
static struct table *places_of(const struct leaf *leaf)
{
    struct guard *end = leaf_guards(leaf) + (leaf->has_guards ? leaf->capacity : 0);
    return leaf->capacity > SEARCHED_MAX ? (struct table *)end : NULL;
}

static struct leaf *allocate(struct heap *heap, const struct layout *layout, size_t capacity)
{
    MUST(capacity <= UINT32_MAX);
    struct leaf header = {.capacity = (uint32_t)capacity,
                          .plane_count = PLANE_SETTLED + layout->settles,
                          .column_count = layout->column_count,
                          .settles = layout->settles,
                          .has_guards = layout->has_guards};
    size_t own_planes = header.plane_count;
    struct column columns[COLUMNS_MAX];
    for (size_t i = 0; i < header.column_count; i++) {
        columns[i] = layout->columns[i];
        columns[i].first_plane = header.plane_count;
        header.plane_count += (uint16_t)((columns[i].absent_row + 1) << columns[i].has_sure);
    }
    size_t columns_bytes = header.column_count * sizeof *columns;
    size_t alignment = capacity < 128 ? sizeof(void *) : CACHE_LINE_BYTES;
    header.planes_offset = (uint32_t)roundup(sizeof header + columns_bytes, alignment);
    size_t planes_bytes = header.plane_count * leaf_plane_bytes(&header);
    size_t entry_bytes =
        sizeof(void *) + sizeof(uint32_t) + (header.has_guards ? sizeof(struct guard) : 0);
    struct leaf *leaf = heap_allocate(
        heap, header.planes_offset + roundup(planes_bytes, sizeof(void *)) +
                  capacity * entry_bytes + (capacity > SEARCHED_MAX ? sizeof(struct table) : 0));
    *leaf = header;
    memcpy(leaf->columns, columns, columns_bytes);
    /* An entry passes every row of a column until its test says otherwise. */
    memset(leaf_plane(leaf, own_planes), 0xff, planes_bytes - own_planes * leaf_plane_bytes(leaf));
    return leaf;
}

void leaf_free(struct leaf *leaf, struct heap *heap)
{
    if (leaf != NULL && places_of(leaf) != NULL) {
        heap_free(heap, places_of(leaf)->slots);
    }
    heap_free(heap, leaf);
}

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

static void note_place(struct leaf *leaf, struct heap *heap, uint32_t entry)
{
    struct record **place = &leaf_records(leaf)[entry];
    table_set(places_of(leaf), heap, (uintptr_t)*place, place);
}

/* The rows of a column in which an entry's bits are to be cleared. A sure bit is read only where
 * the maybe bit is set. */
struct marks {
    uint64_t in_plane[2]; /* Maybe, and then sure. */
};

/* Adds the record to all but the columns' planes, and gives its marks for each column that it
 * tests. The others are left as they are. */
static void enter(struct leaf *leaf, const struct region *region, struct record *record,
                  struct marks marks[COLUMNS_MAX])
{
    uint32_t entry = leaf->count++;
    struct clips clips;
    region_clip_all(region, record, &clips);
    bool is_settled = leaf->settles && clips.is_complete;
    struct guard guard = {.dimension = GUARD_NONE};
    for (uint32_t i = 0; i < clips.count; i++) {
        const struct clip *clip = &clips.items[i];
        const struct column *column =
            column_among(leaf->columns, leaf->column_count, clip->test->dimension);
        if (column == NULL) {
            is_settled = false;
            offer_guard(&guard, clip);
            continue;
        }
        struct verdicts verdicts = column_verdicts(column, clip);
        uint64_t all = UINT64_MAX >> (COLUMN_ROWS_MAX - 1 - column->absent_row);
        uint64_t doubts = verdicts.maybe & ~verdicts.sure;
        marks[column - leaf->columns] =
            (struct marks){{all & ~verdicts.maybe, column->has_sure ? doubts : 0}};
        is_settled &= column->has_sure || doubts == 0;
    }
    flip_bits(leaf_plane(leaf, 0), leaf_plane_bytes(leaf),
              1U << PLANE_LIVE | (unsigned)is_settled << PLANE_SETTLED, entry);
    leaf_records(leaf)[entry] = record;
    leaf_ids(leaf)[entry] = record->id;
    if (leaf->has_guards) {
        leaf_guards(leaf)[entry] = guard;
    }
}

void leaf_add(struct leaf *leaf, struct heap *heap, const struct region *region,
              struct record *record)
{
    uint32_t entry = leaf->count;
    struct marks marks[COLUMNS_MAX] = {0};
    enter(leaf, region, record, marks);
    for (size_t i = 0; i < leaf->column_count; i++) {
        const struct column *column = &leaf->columns[i];
        for (size_t plane = 0; plane <= column->has_sure; plane++) {
            flip_bits(leaf_plane(leaf, column->first_plane + plane),
                      leaf_plane_bytes(leaf) << column->has_sure, marks[i].in_plane[plane], entry);
        }
    }
    if (places_of(leaf) != NULL && places_of(leaf)->count > 0) {
        note_place(leaf, heap, entry);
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

/* Writes the columns' bits for the entries from `first`, a word of each plane at once. */
static void paint_word(struct leaf *leaf, size_t first, struct marks marks[WORD_BITS][COLUMNS_MAX])
{
    for (size_t i = 0; i < leaf->column_count; i++) {
        const struct column *column = &leaf->columns[i];
        for (size_t plane = 0; plane <= column->has_sure; plane++) {
            uint64_t words[WORD_BITS];
            for (size_t entry = 0; entry < WORD_BITS; entry++) {
                words[entry] = ~marks[entry][i].in_plane[plane];
            }
            transpose(words);
            for (size_t row = 0; row <= column->absent_row; row++) {
                size_t number = column->first_plane + (row << column->has_sure) + plane;
                store_u64(leaf_plane(leaf, number) + first / 8, words[row]);
            }
        }
    }
}

struct leaf *leaf_new(struct heap *heap, const struct layout *layout, const struct region *region,
                      struct record *const *records, size_t count)
{
    struct leaf *leaf = allocate(heap, layout, capacity_for(count));
    if (count < PAINTED_AT_ONCE_MIN) {
        for (size_t i = 0; i < count; i++) {
            leaf_add(leaf, heap, region, records[i]);
        }
        return leaf;
    }
    for (size_t first = 0; first < count; first += WORD_BITS) {
        struct marks marks[WORD_BITS][COLUMNS_MAX] = {0};
        for (size_t i = first; i < MIN(count, first + WORD_BITS); i++) {
            if (i + PREFETCH_AHEAD < count) {
                prefetch(records[i + PREFETCH_AHEAD]);
                prefetch((char *)records[i + PREFETCH_AHEAD] + CACHE_LINE_BYTES);
            }
            enter(leaf, region, records[i], marks[i - first]);
        }
        paint_word(leaf, first, marks);
    }
    return leaf;
}

static struct record **take_place(struct leaf *leaf, struct heap *heap, const struct record *record)
{
    struct record **place = leaf_records(leaf);
    struct table *places = places_of(leaf);
    if (places == NULL) {
        while (*place != record) {
            place++;
        }
        return place;
    }
    for (uint32_t entry = 0, end = places->count == 0 ? leaf->count : 0; entry < end; entry++) {
        if (place[entry] != NULL) {
            note_place(leaf, heap, entry);
        }
    }
    place = table_get(places, (uintptr_t)record);
    table_set(places, heap, (uintptr_t)record, NULL);
    return place;
}

void leaf_remove(struct leaf *leaf, struct heap *heap, const struct record *record)
{
    struct record **place = take_place(leaf, heap, record);
    *place = NULL;
    flip_bits(leaf_plane(leaf, PLANE_LIVE), 0, 1, (uint32_t)(place - leaf_records(leaf)));
    leaf->dead++;
}
