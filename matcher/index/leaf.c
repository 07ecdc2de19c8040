#include "matcher/index/leaf.h"

#include <float.h>

#include "matcher/index/prefetch.h"
#include "proto/base/must.h"

enum {
    /* A larger leaf finds an entry by a table, which it makes at its first removal. */
    SEARCHED_MAX = 8192,
    PREFETCH_AHEAD = 8,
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

struct leaf *leaf_new(struct heap *heap, const struct layout *layout, const struct region *region,
                      struct record *const *records, size_t count)
{
    struct leaf *leaf = allocate(heap, layout, capacity_for(count));
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            prefetch(records[i + PREFETCH_AHEAD]);
            prefetch((char *)records[i + PREFETCH_AHEAD] + CACHE_LINE_BYTES);
        }
        leaf_add(leaf, heap, region, records[i]);
    }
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

/* False if the column cannot say where the test is sure to pass. */
static bool paint(struct leaf *leaf, const struct column *column, const struct clip *clip,
                  uint32_t entry)
{
    struct verdicts verdicts = column_verdicts(column, clip);
    uint64_t all = UINT64_MAX >> (COLUMN_ROWS_MAX - 1 - column->absent_row);
    size_t stride = leaf_plane_bytes(leaf) << column->has_sure;
    flip_bits(leaf_plane(leaf, column->first_plane), stride, all & ~verdicts.maybe, entry);
    if (column->has_sure) {
        /* A sure bit is read only where the maybe bit is set. */
        flip_bits(leaf_plane(leaf, column->first_plane + 1), stride,
                  verdicts.maybe & ~verdicts.sure, entry);
    }
    return column->has_sure || verdicts.sure == verdicts.maybe;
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

void leaf_add(struct leaf *leaf, struct heap *heap, const struct region *region,
              struct record *record)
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
        if (column != NULL) {
            is_settled &= paint(leaf, column, clip, entry);
        } else {
            is_settled = false;
            offer_guard(&guard, clip);
        }
    }
    flip_bits(leaf_plane(leaf, 0), leaf_plane_bytes(leaf),
              1U << PLANE_LIVE | (unsigned)is_settled << PLANE_SETTLED, entry);
    leaf_records(leaf)[entry] = record;
    leaf_ids(leaf)[entry] = record->id;
    if (leaf->has_guards) {
        leaf_guards(leaf)[entry] = guard;
    }
    if (places_of(leaf) != NULL && places_of(leaf)->count > 0) {
        note_place(leaf, heap, entry);
    }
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
