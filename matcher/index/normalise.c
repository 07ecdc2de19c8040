/* NOT is pushed down to the comparisons: each function here covers the points at which a condition
 * is true or, if `negated`, false. Where it is unknown it is in neither cover. */
#include "matcher/index/normalise.h"

#include "proto/filter/evaluate.h"

enum {
    EFFORT_PER_BYTE = 24,
    EFFORT_MIN = 1 << 13,
    EFFORT_MAX = 1 << 24,
    /* Strings are ordered exactly by this many syllables, which is enough for ISO times. */
    SYLLABLES_MAX = 5,
    /* Each length of prefix is a dimension, so longer ones are rounded down to a few lengths. */
    AFFIX_BYTES_EXACT = 64,
    ORDERS_ALL = ORDER_LESS | ORDER_EQUAL | ORDER_GREATER,
};

struct hold {
    struct hold *next;
    struct dimension *dimension;
    struct word *text; /* Or NULL. */
};

/* One side of a comparison. */
struct side {
    bool is_constant;
    bool is_attribute;
    struct value constant;
    struct attribute *attribute; /* If not NULL, the side is unknown without it. */
};

static struct dimension *keep(struct normal_form *form, struct dimension *dimension)
{
    struct hold *hold = workshop_allocate(&form->workshop, sizeof *hold);
    *hold = (struct hold){form->holds, dimension, NULL};
    form->holds = hold;
    return dimension;
}

static struct dimension *dimension_of(struct normal_form *form, struct attribute *attribute,
                                      enum facet facet, size_t parameter)
{
    return keep(form, space_hold_dimension(form->space, attribute, facet, (uint32_t)parameter));
}

static struct cover within(struct normal_form *form, const struct dimension *dimension,
                           const struct interval *intervals, uint32_t count)
{
    return cover_of_predicate(&form->workshop, (struct predicate){dimension->number, count,
                                                                  dimension->facet != FACET_NUMBER,
                                                                  count == 0, intervals});
}

/* The keys in `range` whose order with `key` is one of `orders`. */
static struct cover ordered_in(struct normal_form *form, const struct dimension *dimension,
                               unsigned orders, double key, struct interval range)
{
    bool whole = dimension->facet != FACET_NUMBER;
    bool less = (orders & ORDER_LESS) != 0 && key > range.low;
    bool greater = (orders & ORDER_GREATER) != 0 && key < range.high;
    struct interval intervals[2];
    uint32_t count = 0;
    if ((orders & ORDER_EQUAL) != 0) {
        intervals[count++] = (struct interval){less ? range.low : key, greater ? range.high : key};
    } else {
        if (less) {
            intervals[count++] = (struct interval){range.low, key_beside(key, -1, whole)};
        }
        if (greater) {
            intervals[count++] = (struct interval){key_beside(key, 1, whole), range.high};
        }
    }
    return count == 0 ? cover_nothing() : within(form, dimension, intervals, count);
}

static struct cover ordered(struct normal_form *form, const struct dimension *dimension,
                            unsigned orders, double key)
{
    return ordered_in(form, dimension, orders, key, INTERVAL_ALL);
}

static struct cover inexact(struct cover cover)
{
    cover.is_exact = cover.count == 0;
    return cover;
}

/* For what intervals cannot express, but which is unknown without `needed`, if that is given. */
static struct cover opaque(struct normal_form *form, struct attribute *needed)
{
    if (needed == NULL) {
        return cover_everything(false);
    }
    return inexact(within(form, dimension_of(form, needed, FACET_PRESENCE, 0), &INTERVAL_ALL, 1));
}

/* Compares by the first digit, and by `on_tie` where that is equal. */
static struct cover by_digits(struct normal_form *form, const struct dimension *dimension,
                              unsigned orders, double digit, struct cover on_tie)
{
    struct cover tie[] = {ordered(form, dimension, ORDER_EQUAL, digit), on_tie};
    struct cover cases[] = {ordered(form, dimension, orders & ~(unsigned)ORDER_EQUAL, digit),
                            cover_all(&form->workshop, tie, 2)};
    return cover_any(&form->workshop, cases, 2);
}

static bool is_shared_by_integers(double key)
{
    return fabs(key) >= 0x1p53 && fabs(key) <= 0x1p63;
}

static struct cover compare_number(struct normal_form *form, struct attribute *attribute,
                                   unsigned orders, const struct value *number)
{
    double key = key_of_number(number);
    if (isnan(key)) {
        return cover_nothing();
    }
    const struct dimension *dimension = dimension_of(form, attribute, FACET_NUMBER, 0);
    if (!is_shared_by_integers(key)) {
        return ordered(form, dimension, orders, key);
    }
    return by_digits(form, dimension, orders, key,
                     ordered(form, dimension_of(form, attribute, FACET_REMAINDER, 0), orders,
                             key_of_remainder(number)));
}

static struct cover compare_syllables(struct normal_form *form, struct attribute *attribute,
                                      unsigned orders, struct bytes text, size_t place)
{
    const struct dimension *dimension = dimension_of(form, attribute, FACET_SYLLABLE, place);
    double key = key_of_syllable(text, place);
    if (text.size <= (place + 1) * SYLLABLE_BYTES) {
        return ordered(form, dimension, orders, key);
    }
    if (place + 1 == SYLLABLES_MAX) {
        return inexact(ordered(form, dimension, orders | ORDER_EQUAL, key));
    }
    return by_digits(form, dimension, orders, key,
                     compare_syllables(form, attribute, orders, text, place + 1));
}

static struct cover equal_text(struct normal_form *form, struct attribute *attribute,
                               enum facet facet, struct bytes text, bool negated)
{
    if (!workshop_spend(&form->workshop, text.size / sizeof(struct interval))) {
        return cover_everything(false);
    }
    struct dimension *dimension =
        dimension_of(form, attribute, facet, facet == FACET_TEXT ? 0 : text.size);
    form->holds->text = dictionary_hold(&dimension->texts, &form->space->heap, text);
    return ordered(form, dimension, negated ? ORDER_LESS | ORDER_GREATER : ORDER_EQUAL,
                   form->holds->text->number);
}

static struct cover compare_constant(struct normal_form *form, struct attribute *attribute,
                                     unsigned orders, const struct value *constant)
{
    if (value_is_number(constant)) {
        return compare_number(form, attribute, orders, constant);
    }
    if (constant->type == VALUE_BOOLEAN) {
        return ordered_in(form, dimension_of(form, attribute, FACET_PRESENCE, 0), orders,
                          constant->boolean, (struct interval){0, 1});
    }
    if (constant->type != VALUE_STRING) {
        return cover_nothing();
    }
    if (orders == ORDER_EQUAL || orders == (ORDER_LESS | ORDER_GREATER)) {
        return equal_text(form, attribute, FACET_TEXT, constant->bytes, orders != ORDER_EQUAL);
    }
    return compare_syllables(form, attribute, orders, constant->bytes, 0);
}

static struct cover compare(struct normal_form *form, const struct side *left, unsigned orders,
                            const struct side *right, bool negated)
{
    orders ^= negated ? ORDERS_ALL : 0;
    if (left->is_attribute && right->is_constant) {
        return compare_constant(form, left->attribute, orders, &right->constant);
    }
    if (left->is_constant && right->is_attribute) {
        unsigned mirrored = (orders & ORDER_EQUAL) | (orders & ORDER_LESS ? ORDER_GREATER : 0) |
                            (orders & ORDER_GREATER ? ORDER_LESS : 0);
        return compare_constant(form, right->attribute, mirrored, &left->constant);
    }
    return opaque(form, left->attribute != NULL ? left->attribute : right->attribute);
}

static inline bool is_constant(const struct expression *expression)
{
    bool constant = expression->kind != EXPRESSION_ATTRIBUTE;
    for (uint32_t i = 0; constant && i < expression->operand_count; i++) {
        constant = is_constant(expression->operands[i]);
    }
    return constant;
}

static struct value constant_value(const struct expression *expression)
{
    return expression_value(expression, &(struct attribute_source){0});
}

/* It fills `*side` in place, since copying a fresh one would stall the processor. */
static void read_side(const struct normal_form *form, const struct expression *expression,
                      struct side *side)
{
    side->is_constant = is_constant(expression);
    side->is_attribute = expression->kind == EXPRESSION_ATTRIBUTE;
    side->attribute = NULL;
    if (expression->kind == EXPRESSION_LITERAL) {
        side->constant = expression->literal;
    } else if (side->is_constant) {
        side->constant = constant_value(expression);
    }
    while (expression->kind == EXPRESSION_SIGN || expression->kind == EXPRESSION_ARITHMETIC) {
        expression = expression->operands[0];
    }
    if (expression->kind == EXPRESSION_ATTRIBUTE) {
        side->attribute = form->attributes[expression->attribute];
    }
}

static struct cover join(struct normal_form *form, struct cover *operands, size_t count, bool all)
{
    return count == 1 ? operands[0]
           : all      ? cover_all(&form->workshop, operands, count)
                      : cover_any(&form->workshop, operands, count);
}

/* A comparison, BETWEEN or IN: the first operand against each of the others. */
static struct cover compare_each(struct normal_form *form, const struct expression *expression,
                                 bool negated)
{
    size_t count = expression->operand_count - 1;
    struct cover *covers = workshop_allocate(&form->workshop, count * sizeof *covers);
    struct side subject;
    read_side(form, expression->operands[0], &subject);
    bool is_between = expression->kind == EXPRESSION_BETWEEN;
    for (size_t i = 0; i < count; i++) {
        unsigned orders = expression->kind == EXPRESSION_COMPARE ? expression->orders : ORDER_EQUAL;
        orders |= !is_between ? 0 : i == 0 ? ORDER_GREATER : ORDER_LESS;
        struct side other;
        read_side(form, expression->operands[i + 1], &other);
        covers[i] = compare(form, &subject, orders, &other, negated);
    }
    return join(form, covers, count, is_between != negated);
}

/* False unless the expression is a number that its key alone stands for. */
static bool is_plain_number(const struct expression *expression, double *key)
{
    if (expression->kind != EXPRESSION_LITERAL || !value_is_number(&expression->literal)) {
        return false;
    }
    *key = key_of_number(&expression->literal);
    return !is_shared_by_integers(*key);
}

/* Most are one interval, which is quicker made than intersected. */
static struct cover between(struct normal_form *form, const struct expression *expression,
                            bool negated)
{
    const struct expression *const *operands = expression->operands;
    struct interval range;
    if (negated || operands[0]->kind != EXPRESSION_ATTRIBUTE ||
        !is_plain_number(operands[1], &range.low) || !is_plain_number(operands[2], &range.high) ||
        range.low > range.high) {
        return compare_each(form, expression, negated);
    }
    struct attribute *attribute = form->attributes[operands[0]->attribute];
    return within(form, dimension_of(form, attribute, FACET_NUMBER, 0), &range, 1);
}

static struct cover has_affix(struct normal_form *form, struct attribute *attribute,
                              enum facet facet, struct bytes affix, bool negated)
{
    if (affix.size <= AFFIX_BYTES_EXACT) {
        return equal_text(form, attribute, facet, affix, negated);
    }
    if (negated) {
        return opaque(form, attribute);
    }
    int shift = 61 - __builtin_clzll(affix.size);
    size_t size = affix.size >> shift << shift;
    affix =
        facet == FACET_PREFIX ? bytes_of(affix.data, size) : bytes_after(affix, affix.size - size);
    return inexact(equal_text(form, attribute, facet, affix, false));
}

static struct cover like(struct normal_form *form, struct attribute *attribute,
                         struct bytes pattern, bool negated)
{
    struct bytes prefix = bytes_of(pattern.data, 0);
    while (prefix.size < pattern.size && pattern.data[prefix.size] < LIKE_ANY_ONE) {
        prefix.size++;
    }
    if (prefix.size == pattern.size) {
        return equal_text(form, attribute, FACET_TEXT, pattern, negated);
    }
    size_t suffix_start = pattern.size;
    while (pattern.data[suffix_start - 1] < LIKE_ANY_ONE) {
        suffix_start--;
    }
    struct bytes suffix = bytes_after(pattern, suffix_start);
    bool is_exact = prefix.size + 1 == suffix_start && pattern.data[prefix.size] == LIKE_ANY_RUN &&
                    (prefix.size == 0 || suffix.size == 0);
    if (negated && !is_exact) {
        return opaque(form, attribute);
    }
    struct cover ends[2];
    size_t count = 0;
    if (suffix.size > 0) {
        ends[count++] = has_affix(form, attribute, FACET_SUFFIX, suffix, negated);
    }
    if (prefix.size > 0 || count == 0) {
        ends[count++] = has_affix(form, attribute, FACET_PREFIX, prefix, negated);
    }
    struct cover cover = join(form, ends, count, true);
    return is_exact ? cover : inexact(cover);
}

static struct cover in_list(struct normal_form *form, const struct expression *expression,
                            bool negated)
{
    struct side item;
    read_side(form, expression->operands[0], &item);
    struct attribute *list = form->attributes[expression->operands[1]->attribute];
    if (negated || !item.is_constant) {
        return opaque(form, list);
    }
    if (value_compare(&item.constant, &item.constant) != ORDER_EQUAL) {
        return cover_nothing();
    }
    return within(form, keep(form, space_hold_member(form->space, list, &item.constant)),
                  &INTERVAL_ALL, 1);
}

static struct cover test_of_one(struct normal_form *form, const struct expression *expression,
                                bool negated)
{
    struct side subject;
    read_side(form, expression->operands[0], &subject);
    if (!subject.is_attribute) {
        return cover_everything(false);
    }
    if (expression->kind == EXPRESSION_LIKE) {
        return like(form, subject.attribute, expression->pattern, negated);
    }
    return within(form, dimension_of(form, subject.attribute, FACET_PRESENCE, 0), &INTERVAL_ALL,
                  negated ? 1 : 0);
}

static struct cover cover_of(struct normal_form *form, const struct expression *expression,
                             bool negated);

static struct cover *covers_of(struct normal_form *form, const struct expression *const *operands,
                               size_t count, bool negated)
{
    struct cover *covers = workshop_allocate(&form->workshop, count * sizeof *covers);
    for (size_t i = 0; i < count; i++) {
        covers[i] = cover_of(form, operands[i], negated);
    }
    return covers;
}

static struct cover cover_of(struct normal_form *form, const struct expression *expression,
                             bool negated)
{
    enum expression_kind kind = expression->kind;
    size_t count = expression->operand_count;
    if (kind == EXPRESSION_NOT) {
        return cover_of(form, expression->operands[0], !negated);
    }
    if (kind == EXPRESSION_AND || kind == EXPRESSION_OR) {
        return join(form, covers_of(form, expression->operands, count, negated), count,
                    (kind == EXPRESSION_AND) != negated);
    }
    struct value wanted = value_boolean(!negated);
    if (is_constant(expression)) {
        struct value value = constant_value(expression);
        return value_compare(&value, &wanted) == ORDER_EQUAL ? cover_everything(true)
                                                             : cover_nothing();
    }
    switch (kind) {
    case EXPRESSION_ATTRIBUTE:
        return compare_constant(form, form->attributes[expression->attribute], ORDER_EQUAL,
                                &wanted);
    case EXPRESSION_BETWEEN:
        return between(form, expression, negated);
    case EXPRESSION_COMPARE:
    case EXPRESSION_IN:
        return compare_each(form, expression, negated);
    case EXPRESSION_IN_LIST:
        return in_list(form, expression, negated);
    case EXPRESSION_LIKE:
    case EXPRESSION_IS_NULL:
        return test_of_one(form, expression, negated);
    default:
        return cover_everything(false);
    }
}

void normalise(struct normal_form *form, struct space *space, const struct filter *filter)
{
    /* Field by field, to leave the workshop's bytes unwritten. */
    form->space = space;
    form->attribute_count = filter->path_count;
    form->holds = NULL;
    form->leftover_count = 0;
    struct workshop *workshop = &form->workshop;
    workshop_init(workshop, MIN(EFFORT_MIN + EFFORT_PER_BYTE * filter->text.size, EFFORT_MAX));
    form->attributes = workshop_allocate(workshop, filter->path_count * sizeof(struct attribute *));
    for (uint32_t i = 0; i < filter->path_count; i++) {
        form->attributes[i] = space_hold_attribute(space, filter->paths[i]);
    }

    bool is_and = filter->root->kind == EXPRESSION_AND;
    const struct expression *const *conditions = is_and ? filter->root->operands : &filter->root;
    size_t count = is_and ? filter->root->operand_count : 1;
    struct cover *covers = covers_of(form, conditions, count, false);
    form->cover = join(form, covers, count, true);
    form->overlaps = !cover_separate(workshop, &form->cover);
    form->leftovers = workshop_allocate(workshop, count * sizeof(struct expression *));
    for (size_t i = 0; i < count && form->cover.count > 0; i++) {
        if (!covers[i].is_exact) {
            form->leftovers[form->leftover_count++] = conditions[i];
        }
    }
}

void normal_form_release(struct normal_form *form)
{
    for (const struct hold *hold = form->holds; hold != NULL; hold = hold->next) {
        if (hold->text != NULL) {
            dictionary_drop(&hold->dimension->texts, &form->space->heap, hold->text);
        }
        space_drop_dimension(form->space, hold->dimension);
    }
    for (size_t i = 0; i < form->attribute_count; i++) {
        space_drop_attribute(form->space, form->attributes[i]);
    }
    arena_release(&form->workshop.arena);
}
