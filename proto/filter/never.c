/* Proves that a filter can never match, by a search over stand-ins (see estimate.h) that finds no
 * way to make it true. The problem is NP-hard, so the search gives up after a fixed amount of work,
 * and giving up counts as "it may match". */
#include <limits.h>

#include "proto/base/array.h"
#include "proto/filter/estimate.h"
#include "proto/filter/explain.h"
#include "proto/filter/wording.h"

enum {
    STEPS_MAX = 4000000,
    SEARCH_DEPTH_MAX = 256,
    CLAUSES_SHOWN = 4
};

/* A condition, and the result that a match needs of it. */
struct demand {
    const struct expression *condition;
    bool wanted;
};

struct proof {
    const struct filter *filter;
    struct estimator estimator;
    ARRAY(struct demand) demands; /* All of them at once. */
};

static bool has_given_up(const struct proof *proof)
{
    return proof->estimator.steps > STEPS_MAX || proof->estimator.is_out_of_memory;
}

static bool may_be_met(struct proof *proof)
{
    for (size_t i = 0; i < proof->demands.count && !has_given_up(proof); i++) {
        struct demand demand = proof->demands.items[i];
        unsigned results = estimate_condition(&proof->estimator, demand.condition);
        if ((results & (demand.wanted ? CAN_BE_TRUE : CAN_BE_FALSE)) == 0) {
            return false;
        }
    }
    return true;
}

/* How many of its stand-ins remain possible: 0, 1, or 2 for more. */
static int count_choices(struct proof *proof, struct unknown *unknown)
{
    int choices = 0;
    for (const struct stand_in *at = unknown->stand_ins; at != NULL && choices < 2; at = at->next) {
        unknown->assigned = &at->value;
        choices += may_be_met(proof);
    }
    unknown->assigned = NULL;
    return choices;
}

/* Whether the demands fail, however the remaining attributes are assigned. */
static bool is_refuted(struct proof *proof, int depth)
{
    if (!may_be_met(proof)) {
        return true;
    }
    struct unknown *narrowest = NULL;
    int fewest = INT_MAX;
    proof->estimator.steps += proof->filter->path_count;
    for (uint32_t i = 0; i < proof->filter->path_count && fewest > 0; i++) {
        struct unknown *unknown = &proof->estimator.attributes[i];
        bool is_open = unknown->stand_ins != NULL && unknown->assigned == NULL;
        int choices = is_open ? count_choices(proof, unknown) : INT_MAX;
        if (choices < fewest) {
            fewest = choices;
            narrowest = unknown;
        }
    }
    if (fewest == 0 || narrowest == NULL || depth == SEARCH_DEPTH_MAX || has_given_up(proof)) {
        return fewest == 0;
    }
    bool refuted = true;
    for (const struct stand_in *at = narrowest->stand_ins; at != NULL && refuted; at = at->next) {
        narrowest->assigned = &at->value;
        refuted = is_refuted(proof, depth + 1);
    }
    narrowest->assigned = NULL;
    return refuted;
}

static bool demands_conflict(struct proof *proof)
{
    if (has_given_up(proof)) {
        return false;
    }
    struct estimator *estimator = &proof->estimator;
    arena_release(&estimator->arena);
    memset(estimator->attributes, 0, proof->filter->path_count * sizeof *estimator->attributes);
    estimator->steps += proof->filter->path_count;
    for (size_t i = 0; i < proof->demands.count; i++) {
        estimator_prepare(estimator, proof->demands.items[i].condition);
    }
    return is_refuted(proof, 0);
}

/* Steps inside NOT, except where that is part of one clause, as in x NOT IN (1, 2). */
static struct demand without_negation(struct demand demand)
{
    while (demand.condition->kind == EXPRESSION_NOT &&
           expression_is_logic(demand.condition->operands[0])) {
        demand = (struct demand){demand.condition->operands[0], !demand.wanted};
    }
    return demand;
}

static struct demand part_of(struct demand demand, uint32_t operand)
{
    return without_negation((struct demand){demand.condition->operands[operand], demand.wanted});
}

static void add_demand(struct proof *proof, struct demand demand)
{
    if (demand.condition->kind != (demand.wanted ? EXPRESSION_AND : EXPRESSION_OR)) {
        proof->estimator.is_out_of_memory |= !ARRAY_PUSH(&proof->demands, demand);
        return;
    }
    for (uint32_t i = 0; i < demand.condition->operand_count; i++) {
        add_demand(proof, part_of(demand, i));
    }
}

static bool is_choice(struct demand demand)
{
    return demand.condition->kind == (demand.wanted ? EXPRESSION_OR : EXPRESSION_AND);
}

/* When true, it leaves the conflicting demands of the first alternative in the proof. */
static bool is_impossible(struct proof *proof, struct demand demand)
{
    if (!is_choice(demand)) {
        proof->demands.count = 0;
        add_demand(proof, demand);
        return demands_conflict(proof);
    }
    for (uint32_t i = demand.condition->operand_count; i-- > 0;) {
        if (!is_impossible(proof, part_of(demand, i))) {
            return false;
        }
    }
    return true;
}

/* Drops each demand that the conflict does not need. */
static void narrow_conflict(struct proof *proof)
{
    struct demand *demands = proof->demands.items;
    proof->estimator.steps = 0;
    for (size_t i = proof->demands.count; i-- > 0 && !has_given_up(proof);) {
        struct demand dropped = demands[i];
        size_t size_after = (--proof->demands.count - i) * sizeof *demands;
        memmove(demands + i, demands + i + 1, size_after);
        if (!demands_conflict(proof)) {
            memmove(demands + i + 1, demands + i, size_after);
            demands[i] = dropped;
            proof->demands.count++;
        }
    }
}

static bool is_equality(struct demand demand)
{
    return demand.wanted && demand.condition->kind == EXPRESSION_COMPARE &&
           demand.condition->orders == ORDER_EQUAL;
}

static const char *remark_on_one(struct proof *proof, struct demand demand)
{
    const struct expression *condition = demand.condition;
    if (estimate_condition(&proof->estimator, condition) == 0) {
        return "is always unknown, since it mixes types or divides by zero";
    }
    if (condition->kind == EXPRESSION_BETWEEN && demand.wanted &&
        condition->operands[1]->kind == EXPRESSION_LITERAL &&
        condition->operands[2]->kind == EXPRESSION_LITERAL) {
        enum order order =
            value_compare(&condition->operands[1]->literal, &condition->operands[2]->literal);
        if (order == ORDER_GREATER || order == ORDER_NONE) {
            return order == ORDER_GREATER ? "is never true, since the low end must come first"
                                          : "is never true, since its ends are of different types";
        }
    }
    return "is never true";
}

static void write_conflict(struct proof *proof, struct buffer *out)
{
    const struct demand *demands = proof->demands.items;
    size_t count = proof->demands.count;
    for (size_t i = 0; i < MIN(count, CLAUSES_SHOWN); i++) {
        bool needs_parentheses = !demands[i].wanted || is_choice(demands[i]);
        buffer_print(out, "%s%s%s",
                     i == 0          ? ""
                     : i + 1 < count ? ", "
                                     : " and ",
                     demands[i].wanted ? "" : "NOT ", needs_parentheses ? "(" : "");
        wording_expression(out, proof->filter, demands[i].condition);
        buffer_append_text(out, needs_parentheses ? ")" : "");
    }
    if (count == 1) {
        buffer_print(out, " %s", remark_on_one(proof, demands[0]));
    } else if (count == 2) {
        bool is_list = is_equality(demands[0]) && is_equality(demands[1]);
        buffer_print(out, " cannot both be true%s", is_list ? " (for either, use OR or IN)" : "");
    } else if (count <= CLAUSES_SHOWN) {
        buffer_append_text(out, " cannot all be true");
    } else {
        buffer_print(out, " and %zu more cannot all be true", count - CLAUSES_SHOWN);
    }
}

bool filter_never_matches(const struct filter *filter, struct buffer *out)
{
    struct proof proof = {.filter = filter};
    proof.estimator.attributes = calloc(filter->path_count + 1, sizeof(struct unknown));
    struct demand whole = without_negation((struct demand){filter->root, true});
    bool is_proved = proof.estimator.attributes != NULL && is_impossible(&proof, whole);
    if (is_proved) {
        narrow_conflict(&proof);
        buffer_append_text(out, "the filter can never match: ");
        buffer_append_text(out, is_choice(whole) ? "no alternative can hold; in the first, " : "");
        write_conflict(&proof, out);
    }
    arena_release(&proof.estimator.arena);
    free(proof.estimator.attributes);
    ARRAY_RELEASE(&proof.demands);
    return is_proved;
}
