#include "proto/filter/explain.h"

#include <stdlib.h>

#include "proto/filter/cause.h"
#include "proto/filter/wording.h"

enum {
    CLAUSES_SHOWN = 3
};

struct blame {
    struct inquiry inquiry;
    size_t shown;
    size_t left_out;
    bool has_shown_unknown;
};

/* `clause` is `test`, or NOT of it. */
static void blame_clause(struct blame *blame, const struct expression *clause,
                         const struct expression *test, enum truth truth)
{
    static const char *const names[] = {
        [TRUTH_FALSE] = "false", [TRUTH_UNKNOWN] = "unknown", [TRUTH_TRUE] = "true, under a NOT"};
    /* An unknown is more often a mistake than a false is, so there is always room for one. */
    bool is_first_unknown = truth == TRUTH_UNKNOWN && !blame->has_shown_unknown;
    if (blame->shown >= CLAUSES_SHOWN && !is_first_unknown) {
        blame->left_out++;
        return;
    }
    struct buffer *out = blame->inquiry.out;
    blame->has_shown_unknown |= is_first_unknown;
    buffer_append_text(out, blame->shown++ == 0 ? "no match: " : "; ");
    wording_expression(out, blame->inquiry.filter, clause);
    buffer_print(out, " is %s", names[truth]);
    cause_write(&blame->inquiry, test, truth);
}

/* Blames each clause that keeps `expression` from being `wanted`. */
static void blame_within(struct blame *blame, const struct expression *expression, bool wanted)
{
    enum truth truth = expression_truth(expression, &blame->inquiry.source);
    if (truth == (wanted ? TRUTH_TRUE : TRUTH_FALSE)) {
        return;
    }
    bool is_negation = expression->kind == EXPRESSION_NOT;
    const struct expression *inner = is_negation ? expression->operands[0] : expression;
    if (!expression_is_logic(inner)) {
        blame_clause(blame, expression, inner, truth);
        return;
    }
    for (uint32_t i = 0; i < expression->operand_count; i++) {
        blame_within(blame, expression->operands[i], wanted != is_negation);
    }
}

static struct value value_at(const void *values, uint32_t attribute)
{
    return ((const struct value *)values)[attribute];
}

bool filter_explain(const struct filter *filter, const struct event *event, struct buffer *out)
{
    if (filter_matches(filter, event)) {
        buffer_append_text(out, "match");
        return true;
    }
    /* Clauses are evaluated again at each level, so each path is looked up once, here. */
    struct value *values = calloc(filter->path_count + 1, sizeof *values);
    if (values == NULL) {
        out->failed = true;
        return false;
    }
    for (uint32_t i = 0; i < filter->path_count; i++) {
        values[i] = event_find(event, filter->paths[i]);
    }
    struct blame blame = {.inquiry = {filter, event, {value_at, values}, out}};
    blame_within(&blame, filter->root, true);
    if (blame.left_out > 0) {
        buffer_print(out, "; and %zu more", blame.left_out);
    }
    free(values);
    return false;
}
