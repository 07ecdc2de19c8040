#include "matcher/index/sieve/hits.h"

#include <stdlib.h>

#include "proto/base/random.h"
#include "tests/unit/testing.h"

enum {
    HITS_MAX = 600
};

static int compare(const void *left_hit, const void *right_hit)
{
    const struct hit *left = left_hit;
    const struct hit *right = right_hit;
    int order = (left->subscriber > right->subscriber) - (left->subscriber < right->subscriber);
    return order != 0 ? order : (left->id > right->id) - (left->id < right->id);
}

/* No bits, a few anywhere, the lowest ones, or all. */
static uint64_t choose_bits(struct random *random)
{
    uint64_t few = random_next(random);
    few &= random_next(random);
    few &= random_next(random);
    uint64_t choices[] = {0, few, UINT64_MAX >> random_below(random, 64), UINT64_MAX};
    return choices[random_below(random, COUNT_OF(choices))];
}

TEST(hits_come_in_the_order_that_qsort_gives)
{
    struct random random = {1};
    for (size_t count = 0; count <= HITS_MAX; count++) {
        struct hit bits = {choose_bits(&random), choose_bits(&random)};
        uint64_t shared = random_next(&random);
        struct hit expected[HITS_MAX];
        struct hit hits[2 * HITS_MAX];
        for (size_t i = 0; i < count; i++) {
            expected[i].subscriber = shared ^ (random_next(&random) & bits.subscriber);
            expected[i].id = shared ^ (random_next(&random) & bits.id);
            hits[i] = expected[i];
        }
        qsort(expected, count, sizeof *expected, compare);
        assert_memory_equal(hits_sort(hits, count), expected, count * sizeof *expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_come_in_the_order_that_qsort_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
