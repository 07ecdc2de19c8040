#include "proto/cubes/axes.h"

#include <math.h>

#include "proto/base/hash.h"
#include "proto/base/must.h"
#include "proto/base/utf8.h"

#define SIGN_BIT ((uint64_t)1 << 63)

void axes_release(struct axes *axes)
{
    for (uint32_t i = 0; i < axes->count; i++) {
        free((void *)axes->items[i].path.data);
    }
    buffer_release(&axes->names);
    ARRAY_RELEASE(&axes->by_name);
}

uint32_t axes_find(const struct axes *axes, struct axis axis)
{
    for (uint32_t i = 0; i < axes->count; i++) {
        if (axes->items[i].kind == axis.kind && bytes_equal(axes->items[i].path, axis.path)) {
            return i;
        }
    }
    return AXIS_NONE;
}

uint32_t axes_add(struct axes *axes, struct axis axis)
{
    uint32_t number = axes_find(axes, axis);
    if (number != AXIS_NONE || axes->count == AXES_MAX ||
        (axis.kind != KIND_NUMBER && axis.kind != KIND_TEXT) || axis.path.size == 0 ||
        axis.path.size > AXIS_PATH_BYTES_MAX || !utf8_is_valid(axis.path)) {
        return number;
    }
    axis.path.data = memcpy(must_allocate(axis.path.size), axis.path.data, axis.path.size);
    axes->items[axes->count] = axis;
    return axes->count++;
}

static struct name_axes resolve(const struct axes *axes, struct bytes name)
{
    struct name_axes found = {0};
    for (uint32_t i = 0; i < axes->count; i++) {
        struct bytes path = axes->items[i].path;
        if (bytes_starts_with(path, name)) {
            *(path.size == name.size ? &found.whole : &found.inside) |= (uint16_t)(1U << i);
        }
    }
    return found;
}

void axes_use_names(struct axes *axes, const struct names *names)
{
    if (axes->count == 0 || bytes_equal(buffer_bytes(&axes->names), names_encoded(names))) {
        return;
    }
    buffer_clear(&axes->names);
    buffer_append(&axes->names, names_encoded(names));
    MUST(!axes->names.failed);
    axes->by_name.count = 0;
    for (uint32_t i = 0; i < names_count(names); i++) {
        MUST(ARRAY_PUSH(&axes->by_name, resolve(axes, names_get(names, i))));
    }
}

static uint64_t rank(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return real < 0 ? ~bits : bits | SIGN_BIT;
}

double axis_number(uint64_t key)
{
    uint64_t bits = key & SIGN_BIT ? key ^ SIGN_BIT : ~key;
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

uint64_t axis_key(unsigned kind, const struct value *value)
{
    if (value_kind(value) != kind) {
        return AXIS_KEY_OTHER;
    }
    if (kind == KIND_TEXT) {
        return hash_bytes(value->bytes, 0) | 1;
    }
    if (value->type == VALUE_DOUBLE) {
        return isnan(value->real) ? AXIS_KEY_OTHER : rank(value->real);
    }
    double real = (double)value->integer;
    if (fabs(real) < 0x1p53) {
        return rank(real);
    }
    struct value rounded = value_double(real);
    return rank(real) - (value_compare(value, &rounded) == ORDER_LESS);
}

void axes_read(const struct axes *axes, const struct event *event, uint64_t keys[AXES_MAX])
{
    if (axes->count == 0) {
        return;
    }
    unsigned seen = 0;
    unsigned nested = 0;
    uint32_t name;
    struct value value;
    for (struct bytes rest = event->members; event_next_member(&rest, &name, &value);) {
        MUST(name < axes->by_name.count);
        struct name_axes named = axes->by_name.items[name];
        seen |= named.whole;
        nested |= value.type == VALUE_LIST || value.type == VALUE_OBJECT ? named.inside : 0U;
        for (unsigned left = named.whole; left != 0; left &= left - 1) {
            int axis = __builtin_ctz(left);
            keys[axis] = axis_key(axes->items[axis].kind, &value);
        }
    }
    for (unsigned left = (~seen | nested) & ((1U << axes->count) - 1); left != 0;
         left &= left - 1) {
        int axis = __builtin_ctz(left);
        value = nested >> axis & 1 ? event_find(event, axes->items[axis].path) : value_null();
        keys[axis] = axis_key(axes->items[axis].kind, &value);
    }
}
