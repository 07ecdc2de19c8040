#include "proto/filter/estimate.h"

#include <math.h>

#include "proto/filter/arithmetic.h"

enum precision {
    VAGUE,    /* Only `kinds` is known, and it may be null. */
    STAND_IN, /* It compares with constants as `value` does. */
    CONSTANT, /* It is `value`, whatever is assigned. */
};

struct estimate {
    enum precision precision;
    unsigned kinds;
    struct value value;
};

/* The regions that every attribute has, each by its least value. To a filter, objects and NaN are
 * like lists in which nothing is ever found. */
static const struct stand_in common_stand_ins[] = {
    {{.type = VALUE_NULL}, &common_stand_ins[1]},
    {{.type = VALUE_BOOLEAN, .boolean = false}, &common_stand_ins[2]},
    {{.type = VALUE_BOOLEAN, .boolean = true}, &common_stand_ins[3]},
    {{.type = VALUE_DOUBLE, .real = -INFINITY}, &common_stand_ins[4]},
    {{.type = VALUE_STRING}, &common_stand_ins[5]},
    {{.type = VALUE_LIST}, NULL}};

static struct estimate known(enum precision precision, struct value value)
{
    return (struct estimate){precision, value_kind(&value), value};
}

static struct estimate vague(unsigned kinds)
{
    return (struct estimate){.precision = VAGUE, .kinds = kinds};
}

static unsigned certainly(bool fact)
{
    return fact ? CAN_BE_TRUE : CAN_BE_FALSE;
}

static struct estimate estimate_value(struct estimator *estimator,
                                      const struct expression *expression);

static struct estimate estimate_calculation(struct estimator *estimator,
                                            const struct expression *calculation)
{
    struct estimate result = estimate_value(estimator, calculation->operands[0]);
    if (calculation->kind == EXPRESSION_SIGN && result.precision == CONSTANT) {
        return known(CONSTANT, arithmetic_sign(calculation->minus, &result.value));
    }
    if (result.precision != CONSTANT) {
        result = vague(result.kinds & KIND_NUMBER);
    }
    for (uint32_t i = 1; i < calculation->operand_count; i++) {
        char symbol = calculation->operators[i - 1];
        struct estimate operand = estimate_value(estimator, calculation->operands[i]);
        if (operand.precision == CONSTANT && result.precision == CONSTANT) {
            result = known(CONSTANT, arithmetic_apply(symbol, &result.value, &operand.value));
        } else if (operand.precision == CONSTANT && is_division_by_zero(symbol, &operand.value)) {
            result = vague(0);
        } else {
            result = vague(result.kinds & operand.kinds & KIND_NUMBER);
        }
    }
    return result;
}

static struct estimate estimate_value(struct estimator *estimator,
                                      const struct expression *expression)
{
    estimator->steps++;
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        return known(CONSTANT, expression->literal);
    case EXPRESSION_ATTRIBUTE: {
        const struct value *assigned = estimator->attributes[expression->attribute].assigned;
        return assigned == NULL ? vague(KIND_ANY) : known(STAND_IN, *assigned);
    }
    case EXPRESSION_SIGN:
    case EXPRESSION_ARITHMETIC:
        return estimate_calculation(estimator, expression);
    default:
        return vague(estimate_condition(estimator, expression) != 0 ? KIND_BOOLEAN : 0);
    }
}

/* Of the test's subject, with its operand number `other`. */
static unsigned estimate_comparison(struct estimator *estimator, const struct expression *test,
                                    const struct estimate *subject, unsigned orders, uint32_t other)
{
    const struct expression *left = test->operands[0];
    const struct expression *right = test->operands[other];
    struct estimate operand = estimate_value(estimator, right);
    if ((subject->kinds & operand.kinds & KIND_ORDERED) == 0) {
        return 0;
    }
    if (left->kind == EXPRESSION_ATTRIBUTE && right->kind == EXPRESSION_ATTRIBUTE &&
        left->attribute == right->attribute) {
        return certainly((orders & ORDER_EQUAL) != 0);
    }
    if (MIN(subject->precision, operand.precision) == VAGUE ||
        MAX(subject->precision, operand.precision) != CONSTANT) {
        return CAN_BE_EITHER;
    }
    return certainly((value_compare(&subject->value, &operand.value) & orders) != 0);
}

/* What comes before the first wildcard. */
static struct bytes pattern_prefix(struct bytes pattern)
{
    size_t size = 0;
    while (size < pattern.size && pattern.data[size] < LIKE_ANY_ONE) {
        size++;
    }
    return bytes_of(pattern.data, size);
}

static unsigned estimate_like(struct estimator *estimator, struct bytes pattern,
                              const struct estimate *subject)
{
    if ((subject->kinds & KIND_TEXT) == 0) {
        return 0;
    }
    if (subject->precision == VAGUE) {
        return CAN_BE_EITHER;
    }
    struct bytes prefix = pattern_prefix(pattern);
    estimator->steps += prefix.size / sizeof(uint64_t);
    if (prefix.size == pattern.size) {
        return certainly(bytes_equal(subject->value.bytes, prefix));
    }
    if (!bytes_starts_with(subject->value.bytes, prefix)) {
        return CAN_BE_FALSE;
    }
    bool is_only_prefix =
        pattern.size == prefix.size + 1 && pattern.data[prefix.size] == LIKE_ANY_RUN;
    return is_only_prefix ? CAN_BE_TRUE : CAN_BE_EITHER;
}

static unsigned both(unsigned left, unsigned right)
{
    return (left & right & CAN_BE_TRUE) | ((left | right) & CAN_BE_FALSE);
}

static unsigned either(unsigned left, unsigned right)
{
    return ((left | right) & CAN_BE_TRUE) | (left & right & CAN_BE_FALSE);
}

static unsigned estimate_test(struct estimator *estimator, const struct expression *test)
{
    struct estimate subject = estimate_value(estimator, test->operands[0]);
    unsigned results = CAN_BE_FALSE;
    switch (test->kind) {
    case EXPRESSION_COMPARE:
        return estimate_comparison(estimator, test, &subject, test->orders, 1);
    case EXPRESSION_BETWEEN:
        results = estimate_comparison(estimator, test, &subject, ORDER_GREATER | ORDER_EQUAL, 1);
        return both(results,
                    estimate_comparison(estimator, test, &subject, ORDER_LESS | ORDER_EQUAL, 2));
    case EXPRESSION_IN:
        for (uint32_t i = 1; i < test->operand_count; i++) {
            results =
                either(results, estimate_comparison(estimator, test, &subject, ORDER_EQUAL, i));
        }
        return results;
    case EXPRESSION_IN_LIST:
        results = (subject.kinds & KIND_ORDERED) != 0 ? CAN_BE_EITHER : CAN_BE_FALSE;
        return (estimate_value(estimator, test->operands[1]).kinds & KIND_LIST) != 0 ? results : 0;
    case EXPRESSION_LIKE:
        return estimate_like(estimator, test->pattern, &subject);
    default:
        return subject.precision == VAGUE && subject.kinds != 0 ? CAN_BE_EITHER
                                                                : certainly(subject.kinds == 0);
    }
}

unsigned estimate_condition(struct estimator *estimator, const struct expression *condition)
{
    estimator->steps++;
    if (condition->operand_count == 0) {
        struct estimate value = estimate_value(estimator, condition);
        if ((value.kinds & KIND_BOOLEAN) == 0) {
            return 0;
        }
        return value.precision == VAGUE ? CAN_BE_EITHER : certainly(value.value.boolean);
    }
    if (!expression_is_logic(condition)) {
        return estimate_test(estimator, condition);
    }
    unsigned results = estimate_condition(estimator, condition->operands[0]);
    if (condition->kind == EXPRESSION_NOT) {
        return (results & CAN_BE_TRUE ? CAN_BE_FALSE : 0) |
               (results & CAN_BE_FALSE ? CAN_BE_TRUE : 0);
    }
    for (uint32_t i = 1; i < condition->operand_count; i++) {
        unsigned next = estimate_condition(estimator, condition->operands[i]);
        results = condition->kind == EXPRESSION_AND ? both(results, next) : either(results, next);
    }
    return results;
}

static void *allocate(struct estimator *estimator, size_t size)
{
    void *memory = arena_allocate(&estimator->arena, size);
    estimator->is_out_of_memory |= memory == NULL;
    return memory;
}

static void add_stand_in(struct estimator *estimator, struct unknown *unknown, struct value value)
{
    struct stand_in *added = allocate(estimator, sizeof *added);
    if (added != NULL) {
        *added = (struct stand_in){value, unknown->stand_ins};
        unknown->stand_ins = added;
    }
}

/* Adds the first `kept` bytes of `text`, followed by `last`. */
static void add_text(struct estimator *estimator, struct unknown *unknown, struct bytes text,
                     size_t kept, uint8_t last)
{
    uint8_t *bytes = allocate(estimator, kept + 1);
    if (bytes != NULL) {
        memcpy(bytes, text.data, kept);
        bytes[kept] = last;
        add_stand_in(estimator, unknown, value_string(bytes_of(bytes, kept + 1)));
    }
}

/* Adds the number that follows `cut`. Past 2^53 that may be an integer or a double. */
static void add_next_number(struct estimator *estimator, struct unknown *unknown, struct value cut)
{
    double real = cut.type == VALUE_INTEGER ? (double)cut.integer : cut.real;
    add_stand_in(estimator, unknown, value_double(nextafter(real, INFINITY)));
    if (fabs(real) < 0x1p53) {
        return;
    }
    add_stand_in(estimator, unknown, value_double(real));
    if (cut.type == VALUE_INTEGER ? cut.integer < INT64_MAX : real >= -0x1p63 && real < 0x1p63) {
        int64_t integer = cut.type == VALUE_INTEGER ? cut.integer : (int64_t)real;
        add_stand_in(estimator, unknown, value_integer(integer + 1));
    }
}

/* Gives `attribute`, if it is one, a region for the constant and a region from just above it. */
static void cut_at(struct estimator *estimator, const struct expression *attribute,
                   struct estimate constant)
{
    if (attribute->kind != EXPRESSION_ATTRIBUTE || constant.precision != CONSTANT) {
        return;
    }
    struct unknown *unknown = &estimator->attributes[attribute->attribute];
    add_stand_in(estimator, unknown, constant.value);
    if (constant.kinds == KIND_TEXT) {
        add_text(estimator, unknown, constant.value.bytes, constant.value.bytes.size, '\0');
    } else if (constant.kinds == KIND_NUMBER) {
        add_next_number(estimator, unknown, constant.value);
    }
}

/* The texts that start with "ab" are those from "ab" up to "ac". */
static void cut_around_prefix(struct estimator *estimator, const struct expression *subject,
                              struct bytes prefix)
{
    cut_at(estimator, subject, known(CONSTANT, value_string(prefix)));
    if (subject->kind == EXPRESSION_ATTRIBUTE && prefix.size > 0) {
        add_text(estimator, &estimator->attributes[subject->attribute], prefix, prefix.size - 1,
                 (uint8_t)(prefix.data[prefix.size - 1] + 1));
    }
}

void estimator_prepare(struct estimator *estimator, const struct expression *expression)
{
    estimator->steps++;
    const struct expression *const *operands = expression->operands;
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        estimator_prepare(estimator, operands[i]);
    }
    if (expression->kind == EXPRESSION_ATTRIBUTE) {
        struct unknown *unknown = &estimator->attributes[expression->attribute];
        unknown->stand_ins = unknown->stand_ins == NULL ? common_stand_ins : unknown->stand_ins;
    } else if (expression->kind == EXPRESSION_LIKE) {
        cut_around_prefix(estimator, operands[0], pattern_prefix(expression->pattern));
    } else if (expression_is_comparison(expression)) {
        struct estimate subject = estimate_value(estimator, operands[0]);
        for (uint32_t i = 1; i < expression->operand_count; i++) {
            cut_at(estimator, operands[0], estimate_value(estimator, operands[i]));
            cut_at(estimator, operands[i], subject);
        }
    }
}
