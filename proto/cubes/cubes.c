#include "proto/cubes/cubes.h"

#include <math.h>

#include "proto/base/hash.h"
#include "proto/base/must.h"
#include "proto/base/number.h"
#include "proto/base/random.h"
#include "proto/cubes/tree.h"

enum {
    ENCODING_VERSION = 1
};

struct cubes *cubes_whole(uint32_t owner_count)
{
    MUST(owner_count >= 1 && owner_count <= OWNERS_MAX);
    struct cubes *cubes = must_allocate(sizeof *cubes);
    cubes->owner_count = owner_count;
    struct cube whole = {.end = owner_count * OWNER_WIDTH, .last_cut = CUT_NONE};
    MUST(ARRAY_PUSH(&cubes->cubes, whole));
    return cubes;
}

void cubes_free(struct cubes *cubes)
{
    if (cubes != NULL) {
        axes_release(&cubes->axes);
        ARRAY_RELEASE(&cubes->cuts);
        ARRAY_RELEASE(&cubes->cubes);
        free(cubes);
    }
}

bool cubes_cut(struct cubes *cubes, uint32_t cube, struct axis axis, uint64_t key, uint32_t middle)
{
    struct cube_cut cut = {key, middle, axes_add(&cubes->axes, axis), cube, {CUT_NONE, CUT_NONE}};
    if (cut.axis == AXIS_NONE || cube >= cubes_count(cubes) || cubes_count(cubes) == CUBES_MAX) {
        return false;
    }
    struct cube *low = &cubes->cubes.items[cube];
    struct key_range range = box_range(&low->box, cut.axis);
    if (key <= range.low || key > range.high || middle <= low->start || middle >= low->end ||
        (axis.kind == KIND_NUMBER && isnan(axis_number(key)))) {
        return false;
    }
    uint32_t number = (uint32_t)cubes->cuts.count;
    if (low->last_cut != CUT_NONE) {
        struct cube_cut *parent = &cubes->cuts.items[low->last_cut];
        parent->next[parent->cube != cube] = number;
    }
    low->last_cut = number;
    low->box.bounded |= 1U << cut.axis;
    struct cube high = *low;
    low->end = high.start = middle;
    low->box.ranges[cut.axis] = (struct key_range){range.low, key - 1};
    high.box.ranges[cut.axis] = (struct key_range){key, range.high};
    MUST(ARRAY_PUSH(&cubes->cuts, cut) && ARRAY_PUSH(&cubes->cubes, high));
    return true;
}

void cubes_encode(const struct cubes *cubes, struct buffer *out)
{
    buffer_append_u8(out, ENCODING_VERSION);
    buffer_append_u8(out, (uint8_t)cubes->owner_count);
    buffer_append_varint(out, cubes->cuts.count);
    for (size_t i = 0; i < cubes->cuts.count; i++) {
        const struct cube_cut *cut = &cubes->cuts.items[i];
        buffer_append_varint(out, cut->cube);
        buffer_append_sized(out, cubes->axes.items[cut->axis].path);
        buffer_append_u8(out, (uint8_t)cubes->axes.items[cut->axis].kind);
        buffer_append_varint(out, cut->key);
        buffer_append_varint(out, cut->middle);
    }
}

static bool decode_cut(struct cubes *cubes, struct cursor *cursor)
{
    uint64_t cube = cursor_varint(cursor);
    struct axis axis = {.path = cursor_sized(cursor)};
    axis.kind = cursor_u8(cursor);
    uint64_t key = cursor_varint(cursor);
    uint64_t middle = cursor_varint(cursor);
    return MAX(cube, middle) <= UINT32_MAX &&
           cubes_cut(cubes, (uint32_t)cube, axis, key, (uint32_t)middle);
}

struct cubes *cubes_decode(struct bytes encoded)
{
    struct cursor cursor = cursor_over(encoded);
    uint8_t version = cursor_u8(&cursor);
    uint8_t owner_count = cursor_u8(&cursor);
    if (version != ENCODING_VERSION || owner_count == 0 || owner_count > OWNERS_MAX) {
        return NULL;
    }
    struct cubes *cubes = cubes_whole(owner_count);
    uint64_t left = cursor_varint(&cursor);
    while (left > 0 && decode_cut(cubes, &cursor)) {
        left--;
    }
    if (left > 0 || cursor.failed || cursor.rest.size > 0) {
        cubes_free(cubes);
        return NULL;
    }
    return cubes;
}

uint32_t cubes_owner_count(const struct cubes *cubes)
{
    return cubes->owner_count;
}

uint32_t cubes_count(const struct cubes *cubes)
{
    return (uint32_t)cubes->cubes.count;
}

void cubes_use_names(struct cubes *cubes, const struct names *names)
{
    axes_use_names(&cubes->axes, names);
}

struct cube_route cubes_route(struct cubes *cubes, const struct event *event, uint64_t position)
{
    uint64_t keys[AXES_MAX];
    axes_read(&cubes->axes, event, keys);
    uint32_t number = 0;
    for (uint32_t at = cubes_first_cut(cubes); at != CUT_NONE;) {
        const struct cube_cut *cut = &cubes->cuts.items[at];
        bool is_high = keys[cut->axis] >= cut->key;
        uint32_t sides[] = {cut->cube, at + 1}; /* A branch here would be a coin toss. */
        number = sides[is_high];
        at = cut->next[is_high];
    }
    /* Multiples of the golden ratio spread evenly, even if the cube has only every nth event. */
    uint64_t turn = position * 0x9e3779b97f4a7c15U >> 32;
    const struct cube *cube = &cubes->cubes.items[number];
    uint32_t point = cube->start + (uint32_t)(turn * (cube->end - cube->start) >> 32);
    return (struct cube_route){number, point / OWNER_WIDTH};
}

uint64_t cubes_owners_of(const struct cubes *cubes, uint32_t cube)
{
    uint32_t first = cubes->cubes.items[cube].start / OWNER_WIDTH;
    uint32_t last = (cubes->cubes.items[cube].end - 1) / OWNER_WIDTH;
    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

bool cubes_need(const struct cubes *cubes, uint32_t owner, const struct filter *filter)
{
    for (uint32_t i = 0; i < cubes_count(cubes); i++) {
        const struct box *box = &cubes->cubes.items[i].box;
        if (cubes_owners_of(cubes, i) >> owner & 1 &&
            !key_range_is_empty(reach_of(filter, &cubes->axes, box, AXIS_NONE))) {
            return true;
        }
    }
    return false;
}

/* It sums, here and over cubes, because each map numbers its axes and cubes in its own order. */
static uint64_t hash_box(const struct axes *axes, const struct box *box)
{
    uint64_t sum = 1;
    for (uint32_t i = 0; i < axes->count; i++) {
        if (box->bounded >> i & 1) {
            uint64_t axis = hash_bytes(axes->items[i].path, axes->items[i].kind);
            sum += random_mix(random_mix(axis + box->ranges[i].low) + box->ranges[i].high);
        }
    }
    return random_mix(sum);
}

uint64_t cubes_region(const struct cubes *cubes, uint32_t owner)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < cubes_count(cubes); i++) {
        if (cubes_owners_of(cubes, i) >> owner & 1) {
            sum += hash_box(&cubes->axes, &cubes->cubes.items[i].box);
        }
    }
    return sum;
}

double cubes_share(const struct cubes *cubes, uint32_t cube, uint32_t owner)
{
    const struct cube *whole = &cubes->cubes.items[cube];
    uint32_t start = MAX(whole->start, owner * OWNER_WIDTH);
    uint32_t end = MIN(whole->end, (owner + 1) * OWNER_WIDTH);
    return start < end ? (double)(end - start) / (whole->end - whole->start) : 0;
}

uint32_t cubes_axis_count(const struct cubes *cubes)
{
    return cubes->axes.count;
}

static double place_of(struct axis axis, uint64_t key)
{
    return axis.kind == KIND_TEXT ? 0x1p-64 * (double)key : axis_number(key);
}

struct cube_side cubes_side(const struct cubes *cubes, uint32_t cube, uint32_t axis)
{
    struct axis along = cubes->axes.items[axis];
    struct key_range range = box_range(&cubes->cubes.items[cube].box, axis);
    return (struct cube_side){along.path, along.kind == KIND_TEXT,
                              range.low > 0 ? place_of(along, range.low) : (double)NAN,
                              range.high < UINT64_MAX ? place_of(along, range.high + 1)
                                                      : (double)NAN};
}

static void describe_bound(const struct cube_side *side, const char *relation, double number,
                           size_t start, struct buffer *text)
{
    if (isnan(number)) {
        return;
    }
    buffer_append_text(text, text->size > start ? " AND " : "");
    if (side->is_text) {
        buffer_print(text, "hash(%.*s) %s %.3g%%", BYTES_PRINT(side->path), relation, 100 * number);
        return;
    }
    buffer_print(text, "%.*s %s ", BYTES_PRINT(side->path), relation);
    if (isinf(number)) {
        buffer_append_text(text, number < 0 ? "-1e999" : "1e999");
    } else if (fabs(number) < 0x1p63 && (double)(int64_t)number == number) {
        number_write_integer(text, (int64_t)number);
    } else {
        number_write_double(text, number);
    }
}

void cubes_describe(const struct cubes *cubes, uint32_t cube, struct buffer *text)
{
    size_t start = text->size;
    for (uint32_t i = 0; i < cubes->axes.count; i++) {
        struct cube_side side = cubes_side(cubes, cube, i);
        describe_bound(&side, ">=", side.low, start, text);
        describe_bound(&side, "<", side.high, start, text);
    }
    buffer_append_text(text, text->size == start ? "everything" : "");
}
