#include "proto/cubes/reach.h"

#include <math.h>

#define NOWHERE ((struct key_range){UINT64_MAX, 0})

struct search {
    const struct filter *filter;
    const struct axes *axes;
    const struct box *box;
    uint32_t along;
    struct key_range anywhere;
};

static struct key_range both(struct key_range one, struct key_range other)
{
    struct key_range shared = {MAX(one.low, other.low), MIN(one.high, other.high)};
    return key_range_is_empty(shared) ? NOWHERE : shared;
}

static struct key_range either(struct key_range one, struct key_range other)
{
    return (struct key_range){MIN(one.low, other.low), MAX(one.high, other.high)};
}

/* The keys of the values that stand in one of `orders` to `constant`. */
static struct key_range keys_in_order(unsigned kind, unsigned orders, const struct value *constant)
{
    uint64_t key = axis_key(kind, constant);
    if (key == AXIS_KEY_OTHER || orders == ORDER_EQUAL) {
        return (struct key_range){key, key};
    }
    if (kind == KIND_TEXT) {
        return (struct key_range){AXIS_KEY_OTHER + 1, UINT64_MAX};
    }
    /* From 2^53 on, several integers have one key. */
    bool omits_key = !(orders & ORDER_EQUAL) && fabs(axis_number(key)) < 0x1p53;
    return (struct key_range){orders & ORDER_LESS ? AXIS_KEY_OTHER + 1 : key + omits_key,
                              orders & ORDER_GREATER ? UINT64_MAX : key - omits_key};
}

/* A bit for each axis that matters to the search and is this operand's attribute. */
static unsigned axes_of(const struct search *search, const struct expression *operand)
{
    unsigned found = 0;
    for (uint32_t i = 0; operand->kind == EXPRESSION_ATTRIBUTE && i < search->axes->count; i++) {
        if ((i == search->along || search->box->bounded >> i & 1) &&
            bytes_equal(search->axes->items[i].path, search->filter->paths[operand->attribute])) {
            found |= 1U << i;
        }
    }
    return found;
}

static struct key_range where_ordered(const struct search *search, unsigned axes, unsigned orders,
                                      const struct value *constant)
{
    struct key_range reach = search->anywhere;
    for (; axes != 0; axes &= axes - 1) {
        uint32_t axis = (uint32_t)__builtin_ctz(axes);
        struct key_range keys =
            both(keys_in_order(search->axes->items[axis].kind, orders, constant),
                 box_range(search->box, axis));
        if (key_range_is_empty(keys)) {
            return NOWHERE;
        }
        reach = axis == search->along ? keys : reach;
    }
    return reach;
}

/* The orders in which the test wants its subject to stand to its operand number `other`. */
static unsigned orders_of(const struct expression *test, uint32_t other, bool truth)
{
    unsigned orders = ORDER_EQUAL;
    if (test->kind == EXPRESSION_COMPARE) {
        orders = test->orders;
    } else if (test->kind == EXPRESSION_BETWEEN) {
        orders |= other == 1 ? ORDER_GREATER : ORDER_LESS;
    }
    return truth ? orders : orders ^ (ORDER_LESS | ORDER_EQUAL | ORDER_GREATER);
}

static unsigned mirrored(unsigned orders)
{
    return (orders & ORDER_EQUAL) | (orders & ORDER_LESS ? ORDER_GREATER : 0U) |
           (orders & ORDER_GREATER ? ORDER_LESS : 0U);
}

static struct key_range where_compared(const struct search *search, const struct expression *test,
                                       bool truth)
{
    const struct expression *subject = test->operands[0];
    unsigned axes = axes_of(search, subject);
    if (axes == 0 && subject->kind != EXPRESSION_LITERAL) {
        return search->anywhere;
    }
    bool needs_all = (test->kind == EXPRESSION_BETWEEN) == truth;
    struct key_range reach = needs_all ? search->anywhere : NOWHERE;
    for (uint32_t i = 1; i < test->operand_count; i++) {
        const struct expression *other = test->operands[i];
        unsigned orders = orders_of(test, i, truth);
        struct key_range part = search->anywhere;
        if (other->kind == EXPRESSION_LITERAL) {
            part = where_ordered(search, axes, orders, &other->literal);
        } else if (subject->kind == EXPRESSION_LITERAL) {
            part =
                where_ordered(search, axes_of(search, other), mirrored(orders), &subject->literal);
        }
        reach = needs_all ? both(reach, part) : either(reach, part);
    }
    return reach;
}

/* Where the operand has the same kind as `example`. */
static struct key_range where_of_kind(const struct search *search, const struct expression *operand,
                                      struct value example)
{
    return where_ordered(search, axes_of(search, operand), ORDER_LESS | ORDER_EQUAL | ORDER_GREATER,
                         &example);
}

/* Where the condition can be true, or can be false. Unknown is neither. */
static struct key_range where(const struct search *search, const struct expression *condition,
                              bool truth)
{
    switch (condition->kind) {
    case EXPRESSION_COMPARE:
    case EXPRESSION_BETWEEN:
    case EXPRESSION_IN:
        return where_compared(search, condition, truth);
    case EXPRESSION_ATTRIBUTE:
        return where_of_kind(search, condition, value_boolean(truth));
    case EXPRESSION_LIKE:
        return where_of_kind(search, condition->operands[0], value_string(bytes_from_text("")));
    case EXPRESSION_IS_NULL:
        return truth ? where_of_kind(search, condition->operands[0], value_null())
                     : search->anywhere;
    case EXPRESSION_NOT:
        return where(search, condition->operands[0], !truth);
    case EXPRESSION_AND:
    case EXPRESSION_OR: {
        bool needs_all = (condition->kind == EXPRESSION_AND) == truth;
        struct key_range reach = needs_all ? search->anywhere : NOWHERE;
        for (uint32_t i = 0; i < condition->operand_count; i++) {
            struct key_range part = where(search, condition->operands[i], truth);
            reach = needs_all ? both(reach, part) : either(reach, part);
            if (needs_all && key_range_is_empty(reach)) {
                break;
            }
        }
        return reach;
    }
    default:
        return search->anywhere;
    }
}

struct key_range reach_of(const struct filter *filter, const struct axes *axes,
                          const struct box *box, uint32_t along)
{
    struct search search = {filter, axes, box, along, box_range(box, along)};
    return where(&search, filter->root, true);
}
