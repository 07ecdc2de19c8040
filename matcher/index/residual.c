#include "matcher/index/residual.h"

#include "proto/filter/evaluate.h"

/* One block: this, and then copies of the conditions. In those, an attribute's number is that of
 * its dimension of FACET_ELEMENT. */
struct residual {
    uint64_t last_serial;
    size_t count;
    const struct expression *conditions[];
};

struct copying {
    const struct normal_form *form;
    uint8_t *free;
};

/* The bytes outside the struct that an expression points to. */
static struct bytes text_of(const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        return expression->literal.bytes;
    case EXPRESSION_LIKE:
        return expression->pattern;
    case EXPRESSION_ARITHMETIC:
        return bytes_of(expression->operators, expression->operand_count - 1);
    default:
        return bytes_of(NULL, 0);
    }
}

static size_t own_size(const struct expression *expression)
{
    return sizeof *expression + expression->operand_count * sizeof(struct expression *) +
           roundup(text_of(expression).size, _Alignof(struct expression));
}

static size_t size_of(const struct expression *const *expressions, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += own_size(expressions[i]) +
                size_of(expressions[i]->operands, expressions[i]->operand_count);
    }
    return size;
}

static const struct expression *copy_of(const struct expression *expression,
                                        struct copying *copying)
{
    struct expression *copy = (struct expression *)copying->free;
    const struct expression **operands = (const struct expression **)(copy + 1);
    uint8_t *text = (uint8_t *)(operands + expression->operand_count);
    copying->free += own_size(expression);
    *copy = *expression;
    copy->operands = operands;
    struct bytes original = text_of(expression);
    if (original.size > 0) {
        memcpy(text, original.data, original.size);
    }
    if (expression->kind == EXPRESSION_LITERAL) {
        copy->literal.bytes.data = text;
    } else if (expression->kind == EXPRESSION_LIKE) {
        copy->pattern.data = text;
    } else if (expression->kind == EXPRESSION_ARITHMETIC) {
        copy->operators = (const char *)text;
    } else if (expression->kind == EXPRESSION_ATTRIBUTE) {
        const struct normal_form *form = copying->form;
        struct attribute *attribute = form->attributes[expression->attribute];
        copy->attribute = space_hold_dimension(form->space, attribute, FACET_ELEMENT, 0)->number;
    }
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        operands[i] = copy_of(expression->operands[i], copying);
    }
    return copy;
}

struct residual *residual_new(struct heap *heap, const struct normal_form *form)
{
    size_t count = form->leftover_count;
    if (count == 0 && !form->overlaps) {
        return NULL;
    }
    struct residual *residual =
        heap_allocate(heap, sizeof *residual + count * sizeof(struct expression *) +
                                size_of(form->leftovers, count));
    residual->count = count;
    struct copying copying = {form, (uint8_t *)(residual->conditions + count)};
    for (size_t i = 0; i < count; i++) {
        residual->conditions[i] = copy_of(form->leftovers[i], &copying);
    }
    return residual;
}

static void drop_dimensions(const struct expression *const *expressions, size_t count,
                            struct space *space)
{
    for (size_t i = 0; i < count; i++) {
        if (expressions[i]->kind == EXPRESSION_ATTRIBUTE) {
            space_drop_dimension(space, space_dimension(space, expressions[i]->attribute));
        }
        drop_dimensions(expressions[i]->operands, expressions[i]->operand_count, space);
    }
}

void residual_free(struct residual *residual, struct heap *heap, struct space *space)
{
    if (residual != NULL) {
        drop_dimensions(residual->conditions, residual->count, space);
        heap_free(heap, residual);
    }
}

struct subject {
    const struct event *event;
    struct point point;
};

static struct value value_on(const void *context, uint32_t dimension)
{
    const struct subject *subject = context;
    double offset = point_key(subject->point, dimension);
    struct value value = value_null();
    if (!isnan(offset)) {
        event_decode_element(subject->event->members.data + (size_t)offset, &value);
    }
    return value;
}

bool residual_accepts(struct residual *residual, const struct event *event, struct point point,
                      uint64_t serial)
{
    bool accepts = residual->last_serial != serial;
    residual->last_serial = serial;
    struct attribute_source source = {value_on, &(struct subject){event, point}};
    for (size_t i = 0; accepts && i < residual->count; i++) {
        accepts = expression_truth(residual->conditions[i], &source) == TRUTH_TRUE;
    }
    return accepts;
}
