/* Branch and bound, over the types in order of value for money. Few of the dues decide the answer,
 * so it searches with none, adds the one that the answer misses most, and searches again. */
#include "controller/policies/mix.h"

#include <math.h>

#define SLACK 1e-9

/* Power and the number of nodes weigh so little that they only break ties in price. */
#define POWER_WEIGHT 1e-7
#define NODE_WEIGHT 1e-11

enum {
    NEEDS_MAX = 24,
    STEPS_MAX = 20000
};

/* What one node gives towards a need. It never rises from one field to the next. */
struct yield {
    double serving;
    double starting;
    double fresh;
};

/* The best that a type from some place in the order onwards can do, for each unit of a need. */
struct bound {
    double cost;
    double price;
    double watts;
    double nodes;
};

struct need {
    double amount;
    struct yield yields[NODE_TYPES_MAX];
    struct bound bounds[NODE_TYPES_MAX + 1];
};

/* The types so far chosen. */
struct partial {
    struct bound spent;
    double lacking[NEEDS_MAX];
};

struct search {
    const struct mix_problem *problem;
    double costs[NODE_TYPES_MAX];
    size_t order[NODE_TYPES_MAX];
    struct need needs[NEEDS_MAX];
    size_t need_count;

    uint32_t steps;
    uint32_t counts[NODE_TYPES_MAX];
    uint32_t best[NODE_TYPES_MAX];
    double best_cost;
};

static struct yield yield_within(const struct mix_problem *problem, size_t type, double within_s)
{
    double speed = problem->types[type].speed;
    return (struct yield){speed * fmax(within_s, 0),
                          speed * fmax(within_s - problem->stocks[type].ready_in_s, 0),
                          speed * fmax(within_s - problem->types[type].startup_s, 0)};
}

static double yield_of(struct yield yield, const struct stock *stock, uint32_t count)
{
    uint32_t serving = MIN(count, stock->serving);
    uint32_t starting = MIN(count - serving, stock->starting);
    return serving * yield.serving + starting * yield.starting +
           (count - serving - starting) * yield.fresh;
}

double mix_work_s(const struct mix_problem *problem, const uint32_t counts[NODE_TYPES_MAX],
                  double within_s)
{
    double work_s = 0;
    for (size_t type = 0; type < problem->type_count; type++) {
        work_s +=
            yield_of(yield_within(problem, type, within_s), &problem->stocks[type], counts[type]);
    }
    return work_s;
}

/* The due with the least share of its work done, or NULL if all are met. */
static const struct due *worst_due(const struct mix_problem *problem, const uint32_t *counts)
{
    const struct due *worst = NULL;
    double least = 1 - 2 * SLACK;
    for (const struct due *due = problem->dues; due != problem->dues + problem->due_count; due++) {
        double done_s = mix_work_s(problem, counts, due->within_s);
        if (done_s < least * due->work_s) {
            worst = due;
            least = done_s / due->work_s;
        }
    }
    return worst;
}

bool mix_is_enough(const struct mix_problem *problem, const uint32_t counts[NODE_TYPES_MAX])
{
    double speed = 0;
    uint32_t nodes = 0;
    for (size_t type = 0; type < problem->type_count; type++) {
        speed += counts[type] * problem->types[type].speed;
        nodes += counts[type];
    }
    return speed >= problem->speed * (1 - 2 * SLACK) && nodes >= problem->nodes_min &&
           worst_due(problem, counts) == NULL;
}

static bool is_within_limits(const struct mix_problem *problem, struct bound spent)
{
    return spent.nodes <= problem->nodes_max + SLACK &&
           spent.price <= problem->hour_budget * (1 + SLACK) &&
           spent.watts <= problem->watts_max * (1 + SLACK);
}

static struct bound spend(struct bound spent, const struct node_type *type, double cost,
                          uint32_t count)
{
    return (struct bound){spent.cost + count * cost, spent.price + count * type->hour_price,
                          spent.watts + count * type->watts, spent.nodes + count};
}

bool mix_is_allowed(const struct mix_problem *problem, const uint32_t counts[NODE_TYPES_MAX])
{
    struct bound spent = {0};
    for (size_t type = 0; type < problem->type_count; type++) {
        spent = spend(spent, &problem->types[type], 0, counts[type]);
    }
    return is_within_limits(problem, spent);
}

static void rank_types(struct search *search)
{
    const struct node_type *types = search->problem->types;
    double price = SLACK;
    double watts = SLACK;
    for (size_t type = 0; type < search->problem->type_count; type++) {
        price = fmax(price, types[type].hour_price);
        watts = fmax(watts, types[type].watts);
    }
    for (size_t type = 0; type < search->problem->type_count; type++) {
        search->costs[type] =
            types[type].hour_price / price + POWER_WEIGHT * types[type].watts / watts + NODE_WEIGHT;
        double dearness = search->costs[type] / types[type].speed;
        size_t place = type;
        for (; place > 0; place--) {
            size_t other = search->order[place - 1];
            if (search->costs[other] / types[other].speed <= dearness) {
                break;
            }
            search->order[place] = other;
        }
        search->order[place] = type;
    }
}

static uint32_t least_count(const struct mix_problem *problem, size_t type)
{
    return problem->keeps_stock ? problem->stocks[type].serving + problem->stocks[type].starting
                                : 0;
}

/* Nodes that must be kept are taken off the need at the outset, which makes the bounds tighter. */
static void add_need(struct search *search, double amount, const struct yield *yields)
{
    const struct mix_problem *problem = search->problem;
    struct need *need = &search->needs[search->need_count++];
    need->amount = amount * (1 - SLACK);
    struct bound best = {INFINITY, INFINITY, INFINITY, INFINITY};
    need->bounds[problem->type_count] = best;
    for (size_t place = problem->type_count; place-- > 0;) {
        size_t type = search->order[place];
        const struct stock *stock = &problem->stocks[type];
        struct yield yield = yields[type];
        need->amount -= yield_of(yield, stock, least_count(problem, type));
        if (problem->keeps_stock) {
            yield.serving = yield.starting = yield.fresh;
        }
        need->yields[type] = yield;
        double most = yield_of(yield, stock, 1);
        if (most > 0) {
            best = (struct bound){fmin(best.cost, search->costs[type] / most),
                                  fmin(best.price, problem->types[type].hour_price / most),
                                  fmin(best.watts, problem->types[type].watts / most),
                                  fmin(best.nodes, 1 / most)};
        }
        need->bounds[place] = best;
    }
}

/* Whether the types from `place` on could complete it, for less than the best so far. */
static bool has_promise(const struct search *search, const struct partial *partial, size_t place)
{
    struct bound least = partial->spent;
    for (size_t i = 0; i < search->need_count; i++) {
        double lacking = partial->lacking[i];
        const struct bound *bound = &search->needs[i].bounds[place];
        if (lacking > 0) {
            least.cost = MAX(least.cost, partial->spent.cost + lacking * bound->cost);
            least.price = MAX(least.price, partial->spent.price + lacking * bound->price);
            least.watts = MAX(least.watts, partial->spent.watts + lacking * bound->watts);
            least.nodes = MAX(least.nodes, partial->spent.nodes + lacking * bound->nodes);
        }
    }
    return least.cost < search->best_cost - NODE_WEIGHT / 10 &&
           is_within_limits(search->problem, least);
}

/* More nodes of the type than this would not help with any need. */
static uint32_t most_useful(const struct search *search, const struct partial *partial, size_t type)
{
    const struct stock *stock = &search->problem->stocks[type];
    double most = 0;
    for (size_t i = 0; i < search->need_count; i++) {
        double fresh = search->needs[i].yields[type].fresh;
        if (partial->lacking[i] > 0) {
            most = fmax(most, fresh > 0 ? ceil(partial->lacking[i] / fresh)
                                        : stock->serving + stock->starting);
        }
    }
    return (uint32_t)fmin(most, search->problem->nodes_max - partial->spent.nodes);
}

static void descend(struct search *search, const struct partial *partial, size_t place)
{
    const struct mix_problem *problem = search->problem;
    if (!has_promise(search, partial, place)) {
        return;
    }
    if (place == problem->type_count) {
        search->best_cost = partial->spent.cost;
        memcpy(search->best, search->counts, sizeof search->best);
        return;
    }
    size_t type = search->order[place];
    for (uint32_t count = most_useful(search, partial, type) + 1;
         count-- > 0 && search->steps++ < STEPS_MAX;) {
        struct partial next;
        next.spent = spend(partial->spent, &problem->types[type], search->costs[type], count);
        for (size_t i = 0; i < search->need_count; i++) {
            next.lacking[i] = partial->lacking[i] - yield_of(search->needs[i].yields[type],
                                                             &problem->stocks[type], count);
        }
        search->counts[type] = least_count(problem, type) + count;
        descend(search, &next, place + 1);
    }
}

/* The stock is the mix to beat, if it will do. */
static bool search_once(struct search *search)
{
    const struct mix_problem *problem = search->problem;
    struct partial partial = {0};
    double stock_cost = 0;
    for (size_t type = 0; type < problem->type_count; type++) {
        search->best[type] = problem->stocks[type].serving + problem->stocks[type].starting;
        stock_cost += search->best[type] * search->costs[type];
        partial.spent = spend(partial.spent, &problem->types[type], search->costs[type],
                              least_count(problem, type));
    }
    for (size_t i = 0; i < search->need_count; i++) {
        partial.lacking[i] = search->needs[i].amount;
    }
    bool will_do = mix_is_allowed(problem, search->best) && mix_is_enough(problem, search->best);
    search->best_cost = will_do ? stock_cost : INFINITY;
    search->steps = 0;
    descend(search, &partial, 0);
    return search->best_cost < INFINITY;
}

bool mix_find(const struct mix_problem *problem, uint32_t counts[NODE_TYPES_MAX])
{
    struct search search = {.problem = problem};
    rank_types(&search);
    struct yield ones[NODE_TYPES_MAX];
    struct yield yields[NODE_TYPES_MAX];
    for (size_t type = 0; type < problem->type_count; type++) {
        double speed = problem->types[type].speed;
        ones[type] = (struct yield){1, 1, 1};
        yields[type] = (struct yield){speed, speed, speed};
    }
    add_need(&search, problem->nodes_min, ones);
    add_need(&search, problem->speed, yields);

    while (search_once(&search)) {
        const struct due *due = worst_due(problem, search.best);
        if (due == NULL) {
            memcpy(counts, search.best, sizeof search.best);
            return true;
        }
        if (search.need_count == NEEDS_MAX) {
            break;
        }
        for (size_t type = 0; type < problem->type_count; type++) {
            yields[type] = yield_within(problem, type, due->within_s);
        }
        add_need(&search, due->work_s, yields);
    }
    return false;
}
