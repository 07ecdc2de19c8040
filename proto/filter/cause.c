#include "proto/filter/cause.h"

#include <math.h>

#include "proto/filter/absence.h"
#include "proto/filter/arithmetic.h"
#include "proto/filter/characters.h"
#include "proto/filter/wording.h"

enum {
    VALUES_SHOWN = 3
};

/* An expression, with its value for the event. */
struct term {
    const struct expression *expression;
    struct value value;
};

static void write_unknown(const struct inquiry *inquiry, const struct expression *condition);

static struct term term_of(const struct inquiry *inquiry, const struct expression *expression)
{
    return (struct term){expression, expression_value(expression, &inquiry->source)};
}

static bool is_nan(const struct value *value)
{
    return value->type == VALUE_DOUBLE && isnan(value->real);
}

static bool is_unknown(const struct value *value)
{
    return value->type == VALUE_NULL || is_nan(value);
}

static bool is_calculation(const struct expression *expression)
{
    return expression->kind == EXPRESSION_SIGN || expression->kind == EXPRESSION_ARITHMETIC;
}

/* "age is the text '30', where a number is wanted" */
static void write_wrong_kind(const struct inquiry *inquiry, struct term term, unsigned wanted)
{
    struct buffer *out = inquiry->out;
    wording_expression(out, inquiry->filter, term.expression);
    buffer_append_text(out, " is ");
    if (term.expression->kind == EXPRESSION_LITERAL || term.value.type == VALUE_OBJECT) {
        wording_kinds(out, value_kind(&term.value));
    } else {
        buffer_print(out, "the %s ", value_kind_name(value_kind(&term.value)));
        wording_value(out, &term.value);
    }
    buffer_append_text(out, ", where ");
    wording_kinds(out, wanted);
    buffer_append_text(out, " is wanted");
}

static void write_why_no_value(const struct inquiry *inquiry, struct term term, bool may_be_text);

static void write_failed_calculation(const struct inquiry *inquiry,
                                     const struct expression *calculation, bool may_be_text)
{
    struct value result = value_integer(0);
    bool divides_by_zero = false;
    for (uint32_t i = 0; i < calculation->operand_count && result.type != VALUE_NULL; i++) {
        struct term operand = term_of(inquiry, calculation->operands[i]);
        if (is_unknown(&operand.value)) {
            bool is_in_word = operand.expression->kind == EXPRESSION_ATTRIBUTE &&
                              compound_around(inquiry->filter, operand.expression).size > 0;
            write_why_no_value(inquiry, operand, may_be_text && is_in_word);
            return;
        }
        if (!value_is_number(&operand.value)) {
            write_wrong_kind(inquiry, operand, KIND_NUMBER);
            return;
        }
        divides_by_zero =
            i > 0 && is_division_by_zero(calculation->operators[i - 1], &operand.value);
        result = i == 0 ? operand.value
                        : arithmetic_apply(calculation->operators[i - 1], &result, &operand.value);
    }
    wording_expression(inquiry->out, inquiry->filter, calculation);
    buffer_append_text(inquiry->out, divides_by_zero ? " divides by zero" : " is NaN");
}

/* The term is null or NaN. */
static void write_why_no_value(const struct inquiry *inquiry, struct term term, bool may_be_text)
{
    const struct expression *expression = term.expression;
    if (is_nan(&term.value)) {
        wording_expression(inquiry->out, inquiry->filter, expression);
        buffer_append_text(inquiry->out, " is NaN");
    } else if (expression->kind == EXPRESSION_ATTRIBUTE) {
        struct suggestion suggestion = {.path = inquiry->filter->paths[expression->attribute],
                                        .compound = compound_around(inquiry->filter, expression),
                                        .may_be_text = may_be_text};
        absence_write(inquiry->out, inquiry->event, &suggestion);
    } else if (is_calculation(expression)) {
        write_failed_calculation(inquiry, expression, may_be_text);
    } else {
        write_unknown(inquiry, expression);
    }
}

static bool has_attribute(const struct expression *expression)
{
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        if (has_attribute(expression->operands[i])) {
            return true;
        }
    }
    return expression->kind == EXPRESSION_ATTRIBUTE;
}

static void write_mismatch(const struct inquiry *inquiry, struct term blamed, struct term other)
{
    struct buffer *out = inquiry->out;
    unsigned wanted = value_kind(&other.value) & KIND_ORDERED;
    write_wrong_kind(inquiry, blamed, wanted != 0 ? wanted : KIND_ORDERED);
    if (blamed.value.type == VALUE_LIST && wanted != 0) {
        buffer_append_text(out, " (to look in a list, write ");
        wording_expression(out, inquiry->filter, other.expression);
        buffer_append_text(out, " IN ");
        wording_expression(out, inquiry->filter, blamed.expression);
        buffer_append_u8(out, ')');
    } else if (blamed.value.type == VALUE_STRING && blamed.expression->kind != EXPRESSION_LITERAL &&
               !has_attribute(other.expression)) {
        buffer_append_text(out, " (to compare as text, write ");
        wording_text(out, expression_text(inquiry->filter, other.expression));
        buffer_append_u8(out, ')');
    }
}

/* The two have no order. */
static void write_incomparable(const struct inquiry *inquiry, struct term left, struct term right)
{
    if (is_unknown(&left.value)) {
        write_why_no_value(inquiry, left,
                           right.value.type == VALUE_STRING && has_attribute(right.expression));
    } else if (is_unknown(&right.value)) {
        write_why_no_value(inquiry, right,
                           left.value.type == VALUE_STRING && has_attribute(left.expression));
    } else if ((value_kind(&right.value) & KIND_ORDERED) == 0 ||
               (!has_attribute(left.expression) && has_attribute(right.expression))) {
        write_mismatch(inquiry, right, left);
    } else {
        write_mismatch(inquiry, left, right);
    }
}

static void write_unusable(const struct inquiry *inquiry, struct term term, unsigned wanted)
{
    if (is_unknown(&term.value)) {
        write_why_no_value(inquiry, term, false);
    } else {
        write_wrong_kind(inquiry, term, wanted);
    }
}

static void write_unknown_membership(const struct inquiry *inquiry, struct term item,
                                     struct term list)
{
    if (list.value.type != VALUE_LIST) {
        write_unusable(inquiry, list, KIND_LIST);
        return;
    }
    if (is_unknown(&item.value)) {
        write_why_no_value(inquiry, item, true);
        return;
    }
    if ((value_kind(&item.value) & KIND_ORDERED) == 0) {
        write_wrong_kind(inquiry, item, KIND_ORDERED);
        return;
    }
    struct value element = value_null();
    while (event_next_element(&list.value.bytes, &element) &&
           value_compare(&item.value, &element) != ORDER_NONE) {
    }
    wording_expression(inquiry->out, inquiry->filter, list.expression);
    buffer_append_text(inquiry->out, " holds ");
    wording_value(inquiry->out, &element);
    buffer_append_text(inquiry->out, ", where ");
    wording_kinds(inquiry->out, value_kind(&item.value));
    buffer_append_text(inquiry->out, " is wanted");
}

static void write_unknown(const struct inquiry *inquiry, const struct expression *condition)
{
    if (condition->kind == EXPRESSION_ATTRIBUTE) {
        write_unusable(inquiry, term_of(inquiry, condition), KIND_BOOLEAN);
        return;
    }
    const struct expression *const *operand = condition->operands;
    if (expression_is_logic(condition)) {
        while (expression_truth(*operand, &inquiry->source) != TRUTH_UNKNOWN) {
            operand++;
        }
        write_unknown(inquiry, *operand);
        return;
    }
    struct term subject = term_of(inquiry, *operand);
    if (condition->kind == EXPRESSION_LIKE) {
        write_unusable(inquiry, subject, KIND_TEXT);
        return;
    }
    struct term other = term_of(inquiry, *++operand);
    if (condition->kind == EXPRESSION_IN_LIST) {
        write_unknown_membership(inquiry, subject, other);
        return;
    }
    while (value_compare(&subject.value, &other.value) != ORDER_NONE) {
        other = term_of(inquiry, *++operand);
    }
    write_incomparable(inquiry, subject, other);
}

/* Why a text that looks right is not. */
static const char *text_remark(const struct expression *clause, struct bytes text)
{
    if (clause->kind == EXPRESSION_LIKE) {
        struct bytes pattern = clause->pattern;
        bool has_star = pattern.size > 0 && memchr(pattern.data, '*', pattern.size) != NULL;
        return has_star ? " (the wildcards are % and _, not *)" : "";
    }
    for (uint32_t i = 1; i < clause->operand_count; i++) {
        const struct expression *item = clause->operands[i];
        if (item->kind == EXPRESSION_LITERAL && item->literal.type == VALUE_STRING &&
            !bytes_equal(item->literal.bytes, text) &&
            have_same_letters(item->literal.bytes, text)) {
            return " (letter case, spaces and signs count)";
        }
    }
    return "";
}

static void write_values(const struct inquiry *inquiry, const struct expression *clause)
{
    struct buffer *out = inquiry->out;
    for (uint32_t i = 0, shown = 0; i < clause->operand_count && shown < VALUES_SHOWN; i++) {
        if (clause->operands[i]->kind == EXPRESSION_LITERAL) {
            continue;
        }
        struct term term = term_of(inquiry, clause->operands[i]);
        buffer_append_text(out, shown++ == 0 ? ": " : ", and ");
        if (is_unknown(&term.value)) {
            write_why_no_value(inquiry, term, false);
            continue;
        }
        wording_expression(out, inquiry->filter, term.expression);
        buffer_append_text(out, " is ");
        wording_value(out, &term.value);
        if (i == 0 && term.value.type == VALUE_STRING) {
            buffer_append_text(out, text_remark(clause, term.value.bytes));
        }
    }
}

/* A word in the expression that is read as arithmetic, and that the event has as a name. */
static struct bytes misread_name(const struct inquiry *inquiry, const struct expression *expression)
{
    struct bytes word = {0};
    if (expression->kind == EXPRESSION_ATTRIBUTE) {
        word = compound_around(inquiry->filter, expression);
        bool is_name = word.size > 0 && event_find(inquiry->event, word).type != VALUE_NULL;
        word.size = is_name ? word.size : 0;
    }
    for (uint32_t i = 0; i < expression->operand_count && word.size == 0; i++) {
        word = misread_name(inquiry, expression->operands[i]);
    }
    return word;
}

void cause_write(const struct inquiry *inquiry, const struct expression *clause, enum truth truth)
{
    struct bytes name = misread_name(inquiry, clause);
    if (name.size > 0) {
        buffer_append_text(inquiry->out, ": ");
        suggestion_write_compound(inquiry->out, name, name);
    } else if (truth == TRUTH_UNKNOWN) {
        buffer_append_text(inquiry->out, ": ");
        write_unknown(inquiry, clause);
    } else {
        write_values(inquiry, clause);
    }
}
