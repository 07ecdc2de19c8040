#include "matcher/index/leaf.h"

#include "matcher/index/paint.h"
#include "proto/base/must.h"

enum {
    /* A larger leaf finds an entry by a table, which it makes at its first removal. */
    SEARCHED_MAX = 8192,
    APART_BYTES = 4096,
};

/* So that a block's part of a plane is in one cache line, unless the entries are costly and few. */
static size_t capacity_for(const struct layout *layout, size_t count)
{
    if (count <= 2 || count > BLOCK_ENTRIES) {
        return count <= 2 ? count : roundup(count, (size_t)BLOCK_ENTRIES);
    }
    return layout->settles && count > 16 ? roundup(count, (size_t)16)
                                         : (size_t)2 << (63 - __builtin_clzll(count - 1));
}

/* It follows the leaf's last array, in those that have it. */
static struct table *places_of(const struct leaf *leaf)
{
    struct guard *end = leaf_guards(leaf) + (leaf->has_guards ? leaf->capacity : 0);
    return leaf->capacity > SEARCHED_MAX ? (struct table *)end : NULL;
}

struct leaf *leaf_new(struct heap *heap, struct heap *bodies, const struct layout *layout,
                      size_t count)
{
    size_t capacity = capacity_for(layout, count);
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
    size_t header_bytes = roundup(leaf_header_bytes(&header), alignment);
    size_t planes_bytes = header.plane_count * leaf_plane_bytes(&header);
    size_t entry_bytes = sizeof(void *) + (header.settles ? sizeof(uint32_t) : 0) +
                         (header.has_guards ? sizeof(struct guard) : 0);
    size_t body_bytes = roundup(planes_bytes, sizeof(void *)) + capacity * entry_bytes +
                        (capacity > SEARCHED_MAX ? sizeof(struct table) : 0);
    header.is_apart = body_bytes >= APART_BYTES;
    struct leaf *leaf =
        heap_take(heap, header.is_apart ? leaf_header_bytes(&header) : header_bytes + body_bytes);
    *leaf = header;
    leaf->body = header.is_apart ? heap_take(bodies, body_bytes) : (uint8_t *)leaf + header_bytes;
    memcpy(leaf->columns, columns, columns_bytes);
    memset(leaf_summaries(leaf), 0, leaf_header_bytes(leaf) - sizeof header - columns_bytes);
    memset(leaf_plane(leaf, 0), 0, own_planes * leaf_plane_bytes(leaf));
    if (places_of(leaf) != NULL) {
        *places_of(leaf) = (struct table){0};
    }
    return leaf;
}

void leaf_free(struct leaf *leaf, struct heap *heap, struct heap *bodies)
{
    if (places_of(leaf) != NULL) {
        table_release(places_of(leaf), heap);
    }
    heap_free(bodies, leaf->is_apart ? leaf->body : NULL);
    heap_free(heap, leaf);
}

static void note_place(struct leaf *leaf, struct heap *heap, uint32_t entry)
{
    struct record **place = &leaf_records(leaf)[entry];
    table_set(places_of(leaf), heap, (uintptr_t)*place, place);
}

void leaf_add(struct leaf *leaf, struct heap *heap, const struct region *region,
              struct record *record)
{
    paint_entry(leaf, region, record);
    if (places_of(leaf) != NULL && places_of(leaf)->count > 0) {
        note_place(leaf, heap, leaf->count - 1);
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
    size_t entry = (size_t)(place - leaf_records(leaf));
    leaf_plane(leaf, PLANE_LIVE)[entry / 8] ^= (uint8_t)(1 << entry % 8);
    leaf->dead++;
}
