#include <math.h>

#include "controller/policies/mix.h"
#include "proto/base/random.h"
#include "tests/unit/testing.h"

enum {
    DUES_MAX = 1000
};

struct example {
    struct mix_problem problem;
    struct node_type types[NODE_TYPES_MAX];
    struct due dues[DUES_MAX];
};

static double draw(struct random *random, uint64_t least, uint64_t most)
{
    return (double)(least + random_below(random, most - least + 1));
}

static void make_example(struct example *example, struct random *random, size_t type_count,
                         uint32_t nodes_max, size_t due_count)
{
    struct mix_problem *problem = &example->problem;
    *problem = (struct mix_problem){
        .types = example->types,
        .type_count = type_count,
        .keeps_stock = random_below(random, 2),
        .dues = example->dues,
        .due_count = due_count,
        .speed = draw(random, 0, 2 * nodes_max),
        .nodes_min = (uint32_t)draw(random, 0, 3),
        .nodes_max = nodes_max,
        .hour_budget = random_below(random, 2) ? INFINITY : draw(random, 1, 8 * nodes_max),
        .watts_max = random_below(random, 2) ? INFINITY : draw(random, 1, 8 * nodes_max),
    };
    for (size_t type = 0; type < type_count; type++) {
        example->types[type] = (struct node_type){.speed = draw(random, 1, 8) / 2,
                                                  .hour_price = draw(random, 0, 9),
                                                  .watts = draw(random, 0, 9),
                                                  .startup_s = draw(random, 0, 30)};
        problem->stocks[type] =
            (struct stock){(uint32_t)draw(random, 0, 2), (uint32_t)draw(random, 0, 1),
                           example->types[type].startup_s / 2};
    }
    for (size_t i = 0; i < due_count; i++) {
        double within_s = draw(random, 1, 60);
        example->dues[i] = (struct due){
            within_s, floor(within_s * within_s / 60 * random_fraction(random) * nodes_max)};
    }
}

/* Node by node, with none of mix.c. */
static double work_of(const struct mix_problem *problem, const uint32_t *counts, double within_s)
{
    double work_s = 0;
    for (size_t type = 0; type < problem->type_count; type++) {
        const struct stock *stock = &problem->stocks[type];
        for (uint32_t node = 0; node < counts[type]; node++) {
            double wait_s = node < stock->serving ? 0
                            : node < stock->serving + stock->starting
                                ? stock->ready_in_s
                                : problem->types[type].startup_s;
            work_s += problem->types[type].speed * fmax(within_s - wait_s, 0);
        }
    }
    return work_s;
}

/* Price, then power, then nodes, as one number. INFINITY if the mix will not do. */
static double rank_of(const struct mix_problem *problem, const uint32_t *counts)
{
    double price = 0, watts = 0, nodes = 0, speed = 0;
    bool will_do = true;
    for (size_t type = 0; type < problem->type_count; type++) {
        const struct stock *stock = &problem->stocks[type];
        will_do &= !problem->keeps_stock || counts[type] >= stock->serving + stock->starting;
        price += counts[type] * problem->types[type].hour_price;
        watts += counts[type] * problem->types[type].watts;
        speed += counts[type] * problem->types[type].speed;
        nodes += counts[type];
    }
    will_do &= price <= problem->hour_budget && watts <= problem->watts_max &&
               speed >= problem->speed && nodes >= problem->nodes_min &&
               nodes <= problem->nodes_max;
    for (size_t i = 0; i < problem->due_count && will_do; i++) {
        will_do = work_of(problem, counts, problem->dues[i].within_s) >= problem->dues[i].work_s;
    }
    return will_do ? price * 1e8 + watts * 1e4 + nodes : INFINITY;
}

static double best_rank(const struct mix_problem *problem, uint32_t *counts, size_t type,
                        uint32_t nodes_left)
{
    if (type == problem->type_count) {
        return rank_of(problem, counts);
    }
    double best = INFINITY;
    for (counts[type] = 0; counts[type] <= nodes_left; counts[type]++) {
        best = fmin(best, best_rank(problem, counts, type + 1, nodes_left - counts[type]));
    }
    return best;
}

TEST(it_finds_what_brute_force_finds)
{
    struct random random = {1};
    struct example example;
    int solved = 0;
    for (size_t round = 0; round < 1500; round++) {
        size_t type_count = 1 + round % 5;
        make_example(&example, &random, type_count, type_count <= 3 ? 24 : 12, round % 7);
        uint32_t counts[NODE_TYPES_MAX] = {0};
        double best = best_rank(&example.problem, counts, 0, example.problem.nodes_max);
        bool is_found = mix_find(&example.problem, counts);
        assert_int_equal(is_found, best < INFINITY);
        assert_true(!is_found || rank_of(&example.problem, counts) == best);
        solved += is_found;
    }
    assert_in_range(solved, 500, 1400);
}

TEST(the_largest_problems_get_a_mix_that_will_do)
{
    struct random random = {2};
    struct example example;
    int solved = 0;
    for (int round = 0; round < 40; round++) {
        make_example(&example, &random, NODE_TYPES_MAX, NODES_MAX, DUES_MAX);
        uint32_t counts[NODE_TYPES_MAX];
        if (mix_find(&example.problem, counts)) {
            assert_true(rank_of(&example.problem, counts) < INFINITY);
            solved++;
        }
    }
    assert_in_range(solved, 10, 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_what_brute_force_finds),
        cmocka_unit_test(the_largest_problems_get_a_mix_that_will_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
