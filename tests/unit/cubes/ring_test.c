#include "proto/cubes/ring.h"
#include "tests/unit/testing.h"

enum {
    UNITS = 20000
};

static const uint64_t nodes[] = {7, 1, 900, 2, UINT64_MAX, 3, 0, 41, 42};

TEST(a_new_node_takes_its_share_and_nothing_else_moves)
{
    for (size_t count = 1; count < COUNT_OF(nodes); count++) {
        struct ring *before = ring_new(nodes, count);
        struct ring *after = ring_new(nodes, count + 1);
        size_t shares[COUNT_OF(nodes)] = {0};
        for (uint64_t unit = 0; unit < UNITS; unit++) {
            uint32_t seat = ring_find(after, unit);
            assert_true(seat == count || seat == ring_find(before, unit));
            shares[seat]++;
        }
        for (size_t seat = 0; seat <= count; seat++) {
            assert_in_range(100 * shares[seat] * (count + 1) / UNITS, 80, 120);
        }
        ring_free(before);
        ring_free(after);
    }
}

TEST(the_order_of_nodes_does_not_matter)
{
    uint64_t reversed[COUNT_OF(nodes)];
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        reversed[i] = nodes[COUNT_OF(nodes) - 1 - i];
    }
    struct ring *one = ring_new(nodes, COUNT_OF(nodes));
    struct ring *other = ring_new(reversed, COUNT_OF(nodes));
    for (uint64_t unit = 0; unit < UNITS; unit++) {
        assert_int_equal(nodes[ring_find(one, unit)], reversed[ring_find(other, unit)]);
    }
    ring_free(one);
    ring_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_node_takes_its_share_and_nothing_else_moves),
        cmocka_unit_test(the_order_of_nodes_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
