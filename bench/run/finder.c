#include "bench/run/finder.h"

#include "proto/base/interner.h"
#include "proto/base/must.h"
#include "proto/filter/evaluate.h"

struct cell {
    struct value value;
    uint32_t event;
};

/* The events whose value at one path can be compared, by kind and then by value. */
struct column {
    ARRAY(struct cell) cells;
    uint32_t *events; /* Those of the cells, packed. */
    uint32_t *places; /* By event: its place here, or one past them all. */
};

struct span {
    const struct column *column;
    uint32_t from;
    uint32_t to;
};

typedef ARRAY(struct span) spans;

struct finder {
    const struct deck *deck;
    struct interner paths;
    ARRAY(struct column *) columns; /* By path. */
    struct column everything;

    const struct filter *filter;
    spans candidates; /* A match lies in at least one of these, */
    spans required;   /* and in all of these. */
    uint64_t search;
    uint64_t *judged_in; /* By event: the latest search that evaluated it. */
    ARRAY(uint32_t) found;
};

struct finder *finder_new(const struct deck *deck)
{
    struct finder *finder = must_allocate(sizeof *finder);
    finder->deck = deck;
    finder->judged_in = must_allocate(deck->events.count * sizeof(uint64_t));
    finder->everything.events = must_allocate(deck->events.count * sizeof(uint32_t));
    for (uint32_t i = 0; i < deck->events.count; i++) {
        finder->everything.events[i] = i;
    }
    return finder;
}

void finder_free(struct finder *finder)
{
    for (size_t i = 0; i < finder->columns.count; i++) {
        struct column *column = finder->columns.items[i];
        ARRAY_RELEASE(&column->cells);
        free(column->events);
        free(column->places);
        free(column);
    }
    ARRAY_RELEASE(&finder->columns);
    ARRAY_RELEASE(&finder->candidates);
    ARRAY_RELEASE(&finder->required);
    ARRAY_RELEASE(&finder->found);
    interner_release(&finder->paths);
    free(finder->everything.events);
    free(finder->judged_in);
    free(finder);
}

static int compare_values(const struct value *left, const struct value *right)
{
    enum order order = value_compare(left, right);
    return order == ORDER_NONE ? (int)value_kind(left) - (int)value_kind(right)
                               : (order == ORDER_GREATER) - (order == ORDER_LESS);
}

static int compare_cells(const void *left, const void *right)
{
    return compare_values(&((const struct cell *)left)->value,
                          &((const struct cell *)right)->value);
}

static struct column *column_new(const struct deck *deck, struct bytes path)
{
    struct column *column = must_allocate(sizeof *column);
    for (uint32_t i = 0; i < deck->events.count; i++) {
        struct cell cell = {event_find(&deck->events.items[i], path), i};
        if (value_compare(&cell.value, &cell.value) == ORDER_EQUAL) {
            MUST(ARRAY_PUSH(&column->cells, cell));
        }
    }
    if (column->cells.count == 0) {
        return column;
    }
    qsort(column->cells.items, column->cells.count, sizeof(struct cell), compare_cells);
    column->events = must_allocate(column->cells.count * sizeof(uint32_t));
    column->places = must_allocate(deck->events.count * sizeof(uint32_t));
    memset(column->places, 0xff, deck->events.count * sizeof(uint32_t));
    for (uint32_t place = 0; place < column->cells.count; place++) {
        column->events[place] = column->cells.items[place].event;
        column->places[column->events[place]] = place;
    }
    return column;
}

static struct span whole_column(struct finder *finder, const struct expression *attribute)
{
    struct bytes path = finder->filter->paths[attribute->attribute];
    uint32_t number = interner_add(&finder->paths, path);
    MUST(number != INTERNER_NONE);
    if (number == finder->columns.count) {
        MUST(ARRAY_PUSH(&finder->columns, column_new(finder->deck, path)));
    }
    const struct column *column = finder->columns.items[number];
    return (struct span){column, 0, (uint32_t)column->cells.count};
}

/* The first place whose value is not below the literal, or with `is_past` is above it. */
static uint32_t seek(struct span span, const struct expression *literal, bool is_past)
{
    while (span.from < span.to) {
        uint32_t middle = span.from + (span.to - span.from) / 2;
        if (compare_values(&span.column->cells.items[middle].value, &literal->literal) < is_past) {
            span.from = middle + 1;
        } else {
            span.to = middle;
        }
    }
    return span.from;
}

/* Either end may be NULL. Both are kept, since evaluation has the last word. */
static size_t add_span(struct finder *finder, const struct expression *attribute,
                       const struct expression *low, const struct expression *high)
{
    struct span span = whole_column(finder, attribute);
    span.from = low == NULL ? span.from : seek(span, low, false);
    span.to = high == NULL ? span.to : seek(span, high, true);
    MUST(ARRAY_PUSH(&finder->candidates, span));
    return span.to - span.from;
}

static bool compares_attribute_with_literals(const struct expression *expression)
{
    bool does = expression_is_comparison(expression);
    for (uint32_t i = 0; does && i < expression->operand_count; i++) {
        does =
            expression->operands[i]->kind == (i == 0 ? EXPRESSION_ATTRIBUTE : EXPRESSION_LITERAL);
    }
    return does;
}

static size_t narrow_comparison(struct finder *finder, const struct expression *expression)
{
    const struct expression *const *operands = expression->operands;
    if (expression->kind == EXPRESSION_BETWEEN) {
        return add_span(finder, operands[0], operands[1], operands[2]);
    }
    unsigned orders = expression->kind == EXPRESSION_IN ? ORDER_EQUAL : expression->orders;
    size_t size = 0;
    for (uint32_t i = 1; i < expression->operand_count; i++) {
        size += add_span(finder, operands[0], orders & ORDER_LESS ? NULL : operands[i],
                         orders & ORDER_GREATER ? NULL : operands[i]);
    }
    return size;
}

static size_t narrow(struct finder *finder, const struct expression *expression, bool is_required);

/* Keeps the spans of the narrowest operand. */
static size_t narrow_and(struct finder *finder, const struct expression *and, bool is_required)
{
    spans *all = &finder->candidates;
    size_t first = all->count;
    size_t least = SIZE_MAX;
    for (uint32_t i = 0; i < and->operand_count; i++) {
        size_t kept = all->count;
        size_t size = narrow(finder, and->operands[i], is_required);
        size_t added = all->count - kept;
        if (size < least) {
            memmove(all->items + first, all->items + kept, added * sizeof(struct span));
        }
        all->count = size < least ? first + added : kept;
        least = MIN(least, size);
    }
    return least;
}

/* Adds candidates that hold every event of which the expression is true, and counts those. */
static size_t narrow(struct finder *finder, const struct expression *expression, bool is_required)
{
    spans *all = &finder->candidates;
    size_t first = all->count;
    size_t size = 0;
    if (expression->kind == EXPRESSION_AND) {
        size = narrow_and(finder, expression, is_required);
    } else if (expression->kind == EXPRESSION_OR) {
        for (uint32_t i = 0; i < expression->operand_count; i++) {
            size += narrow(finder, expression->operands[i], false);
        }
    } else if (compares_attribute_with_literals(expression)) {
        size = narrow_comparison(finder, expression);
        if (is_required && size > 0 && all->count == first + 1) {
            MUST(ARRAY_PUSH(&finder->required, all->items[first]));
        }
    } else {
        size = finder->deck->events.count;
        MUST(ARRAY_PUSH(all, (struct span){&finder->everything, 0, (uint32_t)size}));
    }
    return size;
}

static bool is_within_required(const struct finder *finder, uint32_t event)
{
    bool is_within = true;
    for (size_t i = 0; i < finder->required.count; i++) {
        const struct span *span = &finder->required.items[i];
        is_within &= span->column->places[event] - span->from < span->to - span->from;
    }
    return is_within;
}

static void judge(struct finder *finder, struct span span)
{
    for (uint32_t place = span.from; place < span.to; place++) {
        uint32_t event = span.column->events[place];
        if (is_within_required(finder, event) && finder->judged_in[event] != finder->search) {
            finder->judged_in[event] = finder->search;
            if (filter_matches(finder->filter, &finder->deck->events.items[event])) {
                MUST(ARRAY_PUSH(&finder->found, event));
            }
        }
    }
}

const uint32_t *finder_find(struct finder *finder, const struct filter *filter, size_t *count)
{
    finder->filter = filter;
    finder->search++;
    finder->candidates.count = finder->required.count = finder->found.count = 0;
    narrow(finder, filter->root, true);
    for (size_t i = 0; i < finder->candidates.count; i++) {
        judge(finder, finder->candidates.items[i]);
    }
    *count = finder->found.count;
    return finder->found.items;
}
