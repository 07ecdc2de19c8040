#include "proto/filter/evaluate.h"

#include "proto/filter/arithmetic.h"
#include "proto/filter/like.h"

/* With unknown between false and true, AND is the least of its operands and OR the greatest. */

static enum truth truth_of(bool fact)
{
    return fact ? TRUTH_TRUE : TRUTH_FALSE;
}

static enum truth compare(const struct value *left, unsigned orders, const struct value *right)
{
    enum order order = value_compare(left, right);
    return order == ORDER_NONE ? TRUTH_UNKNOWN : truth_of((order & orders) != 0);
}

static enum truth compare_with(const struct value *left, unsigned orders,
                               const struct expression *right,
                               const struct attribute_source *source)
{
    if (right->kind == EXPRESSION_LITERAL) {
        return compare(left, orders, &right->literal);
    }
    struct value value = expression_value(right, source);
    return compare(left, orders, &value);
}

static enum truth is_between(const struct value *subject, const struct expression *between,
                             const struct attribute_source *source)
{
    enum truth low =
        compare_with(subject, ORDER_GREATER | ORDER_EQUAL, between->operands[1], source);
    if (low == TRUTH_FALSE) {
        return low;
    }
    enum truth high = compare_with(subject, ORDER_LESS | ORDER_EQUAL, between->operands[2], source);
    return MIN(low, high);
}

static enum truth is_among_items(const struct value *subject, const struct expression *in,
                                 const struct attribute_source *source)
{
    enum truth truth = TRUTH_FALSE;
    for (uint32_t i = 1; i < in->operand_count && truth != TRUTH_TRUE; i++) {
        enum truth equal = compare_with(subject, ORDER_EQUAL, in->operands[i], source);
        truth = MAX(truth, equal);
    }
    return truth;
}

static enum truth is_among_elements(const struct value *item, struct value list)
{
    if (list.type != VALUE_LIST) {
        return TRUTH_UNKNOWN;
    }
    enum truth truth = TRUTH_FALSE;
    for (struct value element; truth != TRUTH_TRUE && event_next_element(&list.bytes, &element);) {
        enum truth equal = compare(item, ORDER_EQUAL, &element);
        truth = MAX(truth, equal);
    }
    return truth;
}

static enum truth test_truth(const struct expression *test, const struct attribute_source *source)
{
    struct value subject = expression_value(test->operands[0], source);
    switch (test->kind) {
    case EXPRESSION_COMPARE:
        return compare_with(&subject, test->orders, test->operands[1], source);
    case EXPRESSION_BETWEEN:
        return is_between(&subject, test, source);
    case EXPRESSION_IN:
        return is_among_items(&subject, test, source);
    case EXPRESSION_IN_LIST:
        return is_among_elements(&subject, expression_value(test->operands[1], source));
    case EXPRESSION_LIKE:
        return subject.type == VALUE_STRING ? truth_of(like_matches(test->pattern, subject.bytes))
                                            : TRUTH_UNKNOWN;
    default:
        return truth_of(subject.type == VALUE_NULL);
    }
}

static enum truth negated(enum truth truth)
{
    return (enum truth)(TRUTH_TRUE - truth);
}

/* One operand that is `deciding` settles it: false for AND, true for OR. */
static enum truth logic_truth(const struct expression *logic, enum truth deciding,
                              const struct attribute_source *source)
{
    enum truth truth = negated(deciding);
    for (uint32_t i = 0; i < logic->operand_count && truth != deciding; i++) {
        enum truth operand = expression_truth(logic->operands[i], source);
        truth = operand == negated(deciding) ? truth : operand;
    }
    return truth;
}

enum truth expression_truth(const struct expression *expression,
                            const struct attribute_source *source)
{
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
    case EXPRESSION_ATTRIBUTE:
    case EXPRESSION_SIGN:
    case EXPRESSION_ARITHMETIC: {
        struct value value = expression_value(expression, source);
        return value.type == VALUE_BOOLEAN ? truth_of(value.boolean) : TRUTH_UNKNOWN;
    }
    case EXPRESSION_NOT:
        return negated(expression_truth(expression->operands[0], source));
    case EXPRESSION_AND:
        return logic_truth(expression, TRUTH_FALSE, source);
    case EXPRESSION_OR:
        return logic_truth(expression, TRUTH_TRUE, source);
    default:
        return test_truth(expression, source);
    }
}

static struct value calculate(const struct expression *expression,
                              const struct attribute_source *source)
{
    struct value result = expression_value(expression->operands[0], source);
    if (expression->kind == EXPRESSION_SIGN) {
        return arithmetic_sign(expression->minus, &result);
    }
    for (uint32_t i = 1; i < expression->operand_count && result.type != VALUE_NULL; i++) {
        struct value operand = expression_value(expression->operands[i], source);
        result = arithmetic_apply(expression->operators[i - 1], &result, &operand);
    }
    return result;
}

struct value expression_value(const struct expression *expression,
                              const struct attribute_source *source)
{
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        return expression->literal;
    case EXPRESSION_ATTRIBUTE:
        return source->get(source->context, expression->attribute);
    case EXPRESSION_SIGN:
    case EXPRESSION_ARITHMETIC:
        return calculate(expression, source);
    default: {
        enum truth truth = expression_truth(expression, source);
        return truth == TRUTH_UNKNOWN ? value_null() : value_boolean(truth == TRUTH_TRUE);
    }
    }
}

struct event_lookup {
    const struct filter *filter;
    const struct event *event;
};

static struct value look_up(const void *context, uint32_t attribute)
{
    const struct event_lookup *lookup = context;
    return event_find(lookup->event, lookup->filter->paths[attribute]);
}

bool filter_matches(const struct filter *filter, const struct event *event)
{
    struct event_lookup lookup = {filter, event};
    struct attribute_source source = {look_up, &lookup};
    return expression_truth(filter->root, &source) == TRUTH_TRUE;
}
