#include "controller/detection/balance.h"
#include "proto/cubes/hpartition.h"
#include "tests/unit/testing.h"

/* Of two matchers, whose cubes were cut from full samples. */
static bool hear(struct balance *balance, uint64_t first, uint64_t second, uint64_t now_ms)
{
    uint64_t events[] = {first, second};
    return balance_judge(balance,
                         WIRE(Report, report, .n_events = 2, .events = events,
                              .planned_events = HPARTITION_EVENTS_MAX),
                         now_ms);
}

static bool is_stale(const Wire__Report *sizes)
{
    uint64_t events[] = {1, 1};
    Wire__Report report = *sizes;
    report.n_events = 2;
    report.events = events;
    return balance_judge(&(struct balance){0}, &report, 0);
}

/* Reports an uneven load each second. Returns how long it took to be cut again. */
static uint64_t wait_for_cut(struct balance *balance, uint64_t *now_ms)
{
    uint64_t began_ms = *now_ms;
    do {
        *now_ms += 1000;
    } while (!hear(balance, 9000, 1000, *now_ms));
    return *now_ms - began_ms;
}

TEST(only_a_clearly_uneven_load_is_cut_again)
{
    struct balance balance = {0};
    assert_false(hear(&balance, 100000, 100000, 0));
    assert_false(hear(&balance, 119000, 81000, 1000));
    assert_true(hear(&balance, 122000, 78000, 2000));
}

TEST(a_small_count_is_given_room_for_chance)
{
    assert_false(hear(&(struct balance){0}, 400, 200, 0));
    assert_true(hear(&(struct balance){0}, 40000, 20000, 0));
}

TEST(a_trickle_adds_up_until_it_can_be_judged)
{
    struct balance balance = {0};
    assert_false(hear(&balance, 200, 0, 0));
    assert_false(hear(&balance, 200, 0, 1000));
    assert_true(hear(&balance, 200, 0, 2000));
}

TEST(an_even_past_does_not_hide_a_new_hot_spot)
{
    struct balance balance = {0};
    assert_false(hear(&balance, 1000000, 1000000, 0));
    assert_true(hear(&balance, 900, 100, 1000));
}

TEST(cuts_that_do_not_help_come_ever_more_seldom)
{
    static const uint64_t waits_s[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300};
    struct balance balance = {0};
    uint64_t now_ms = 0;
    for (size_t i = 0; i < COUNT_OF(waits_s); i++) {
        assert_int_equal(wait_for_cut(&balance, &now_ms), 1000 * waits_s[i]);
    }
}

TEST(an_even_spell_shortens_the_wait_again)
{
    struct balance balance = {0};
    uint64_t now_ms = 0;
    for (int cuts = 0; cuts < 4; cuts++) {
        wait_for_cut(&balance, &now_ms);
    }
    for (int reports = 0; reports < 16; reports++) {
        assert_false(hear(&balance, 5000, 5000, now_ms += 1000));
    }
    assert_int_equal(wait_for_cut(&balance, &now_ms), 1000);
    assert_int_equal(wait_for_cut(&balance, &now_ms), 2000);
}

TEST(a_new_width_forgets_the_counts_and_the_wait)
{
    struct balance balance = {0};
    assert_true(hear(&balance, 9000, 1000, 0));
    assert_false(hear(&balance, 500, 0, 1));
    uint64_t events[] = {300, 300, 300};
    const Wire__Report *report = WIRE(Report, report, .n_events = 3, .events = events);
    assert_false(balance_judge(&balance, report, 2));
    events[0] = 3000;
    assert_true(balance_judge(&balance, report, 3));
}

TEST(cubes_are_stale_once_the_filters_have_doubled)
{
    assert_false(is_stale(WIRE(Report, report, .planned_filters = 100, .filters = 200)));
    assert_true(is_stale(WIRE(Report, report, .planned_filters = 100, .filters = 201)));
}

TEST(cubes_from_a_small_sample_are_stale_once_a_far_larger_one_can_be_had)
{
    assert_false(is_stale(WIRE(Report, report, .planned_events = 100, .stream_events = 400)));
    assert_true(is_stale(WIRE(Report, report, .planned_events = 100, .stream_events = 401)));
    assert_false(is_stale(WIRE(Report, report, .planned_events = HPARTITION_EVENTS_MAX,
                               .stream_events = 1000000000)));
}

TEST(a_report_of_too_many_matchers_is_cut_short)
{
    uint64_t events[OWNERS_MAX + 1] = {[OWNERS_MAX] = 1000000};
    assert_false(balance_judge(&(struct balance){0},
                               WIRE(Report, report, .n_events = COUNT_OF(events), .events = events),
                               0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_clearly_uneven_load_is_cut_again),
        cmocka_unit_test(a_small_count_is_given_room_for_chance),
        cmocka_unit_test(a_trickle_adds_up_until_it_can_be_judged),
        cmocka_unit_test(an_even_past_does_not_hide_a_new_hot_spot),
        cmocka_unit_test(cuts_that_do_not_help_come_ever_more_seldom),
        cmocka_unit_test(an_even_spell_shortens_the_wait_again),
        cmocka_unit_test(a_new_width_forgets_the_counts_and_the_wait),
        cmocka_unit_test(cubes_are_stale_once_the_filters_have_doubled),
        cmocka_unit_test(cubes_from_a_small_sample_are_stale_once_a_far_larger_one_can_be_had),
        cmocka_unit_test(a_report_of_too_many_matchers_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
