#include "proto/event/value.h"

#define ORDER_OF(left, right)                                                                      \
    ((left) < (right)    ? ORDER_LESS                                                              \
     : (left) > (right)  ? ORDER_GREATER                                                           \
     : (left) == (right) ? ORDER_EQUAL                                                             \
                         : ORDER_NONE)

const char *value_kind_name(unsigned kind)
{
    static const char *const names[KIND_COUNT] = {"boolean", "number", "text", "list", "object"};
    return names[__builtin_ctz(kind)];
}

/* Rounding keeps order, so only a tie needs the integer's lost bits. */
static enum order compare_mixed(int64_t integer, double real)
{
    double rounded = (double)integer;
    if (rounded != real) {
        return ORDER_OF(rounded, real);
    }
    return real >= 0x1p63 ? ORDER_LESS : ORDER_OF(integer, (int64_t)real);
}

static enum order reversed(enum order order)
{
    return order == ORDER_LESS ? ORDER_GREATER : order == ORDER_GREATER ? ORDER_LESS : order;
}

enum order value_compare(const struct value *left, const struct value *right)
{
    if (left->type == VALUE_INTEGER && right->type == VALUE_DOUBLE) {
        return compare_mixed(left->integer, right->real);
    }
    if (left->type == VALUE_DOUBLE && right->type == VALUE_INTEGER) {
        return reversed(compare_mixed(right->integer, left->real));
    }
    if (left->type != right->type) {
        return ORDER_NONE;
    }
    switch (left->type) {
    case VALUE_BOOLEAN:
        return ORDER_OF(left->boolean, right->boolean);
    case VALUE_INTEGER:
        return ORDER_OF(left->integer, right->integer);
    case VALUE_DOUBLE:
        return ORDER_OF(left->real, right->real);
    case VALUE_STRING: {
        int difference = bytes_compare(left->bytes, right->bytes);
        return ORDER_OF(difference, 0);
    }
    default:
        return ORDER_NONE;
    }
}
