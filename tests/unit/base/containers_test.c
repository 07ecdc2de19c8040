#include <stdio.h>

#include "proto/base/fifo.h"
#include "proto/base/interner.h"
#include "proto/base/map.h"
#include "proto/base/random.h"
#include "tests/unit/testing.h"

TEST(a_map_agrees_with_an_array)
{
    static bool present[300];
    struct map map = {0};
    struct random random = {1};
    for (int i = 0; i < 50000; i++) {
        uint64_t key = random_below(&random, COUNT_OF(present));
        assert_ptr_equal(map_get(&map, key), present[key] ? &present[key] : NULL);
        if (present[key]) {
            map_remove(&map, key);
        } else {
            assert_true(map_put(&map, key, &present[key]));
        }
        present[key] = !present[key];
    }
    size_t visited = 0;
    size_t place = 0;
    for (const bool *value; (value = map_next(&map, &place)) != NULL; visited++) {
        assert_true(*value);
    }
    assert_int_equal(visited, map.count);
    map_release(&map);
}

TEST(a_fifo_keeps_its_order_as_it_wraps_and_grows)
{
    FIFO(int) fifo = {0};
    struct random random = {2};
    for (int pushed = 0, dropped = 0; pushed < 5000;) {
        if (fifo.count > 0 && random_below(&random, 5) < 2) {
            assert_int_equal(FIFO_FIRST(&fifo), dropped++);
            FIFO_DROP(&fifo);
        } else {
            assert_true(FIFO_PUSH(&fifo, pushed++));
        }
    }
    FIFO_RELEASE(&fifo);
}

TEST(an_interner_numbers_strings_in_the_order_that_they_first_come)
{
    struct interner interner = {0};
    for (uint32_t i = 0; i < 2000; i++) {
        char text[16];
        snprintf(text, sizeof text, "%.0u", i % 1000);
        assert_int_equal(interner_add(&interner, bytes_from_text(text)), i % 1000);
        assert_true(bytes_equal(interner_get(&interner, i % 1000), bytes_from_text(text)));
    }
    assert_int_equal(interner_find(&interner, bytes_from_text("1000")), INTERNER_NONE);
    interner_release(&interner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(a_fifo_keeps_its_order_as_it_wraps_and_grows),
        cmocka_unit_test(an_interner_numbers_strings_in_the_order_that_they_first_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
