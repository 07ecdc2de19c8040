#include "tests/unit/policies/trial.h"

/* Ten minutes, with full use in the last `busy_minutes` and none before. */
static uint32_t size_after(int busy_minutes, double last_waiting_s)
{
    struct trial *trial = trial_new("suprex", "", 4);
    for (int minute = 0; minute < 10; minute++) {
        assert_int_equal(trial->changes, 0);
        SHOW(trial, 60, .utilisation = minute >= 10 - busy_minutes,
             .waiting_s = minute == 9 ? last_waiting_s : 0.5);
    }
    uint32_t size = trial->asked;
    trial_free(trial);
    return size;
}

/* The weights 1, 2, 3, 5, 8, 13, 21, 34, 55 and 89 add up to 231. The last three make 77%, and the
 * last four 86%. */
TEST(recent_minutes_weigh_most)
{
    assert_int_equal(size_after(3, 2), 4);
    assert_int_equal(size_after(4, 2), 5);
}

TEST(a_step_needs_both_indicators)
{
    assert_int_equal(size_after(10, 0.9), 4);
    assert_int_equal(size_after(10, 1.1), 5);
    assert_int_equal(size_after(0, 0.3), 4);
    assert_int_equal(size_after(0, 0.1), 3);
    assert_int_equal(size_after(1, 0.1), 4); /* 89 / 231 = 39% */
}

TEST(response_time_is_a_mean_over_events)
{
    struct trial *trial = trial_new("suprex", "interval=2s", 4);
    SHOW(trial, 1, .utilisation = 1, .served_rate = 900, .waiting_s = 0.5);
    /* (900 x 0.5 + 100 x 4) / 1000 = 0.85 */
    assert_int_equal(SHOW(trial, 1, .utilisation = 1, .served_rate = 100, .waiting_s = 4), 4);
    trial_free(trial);
}

TEST(a_starting_node_counts_as_idle)
{
    struct trial *trial = trial_new("suprex", "interval=1s", 3);
    trial->types[0].startup_s = 60;
    assert_int_equal(SHOW(trial, 60, .utilisation = 1, .waiting_s = 5), 4); /* 3 / 4 = 75% */
    assert_contains(trial->reason, "100% and response time 5 s, both above");
    trial_free(trial);
}

TEST(contradictions_are_refused)
{
    assert_refused("suprex", "utilisation-low=90%", "utilisation-high");
    assert_refused("suprex", "response-high=100ms", "response-low");
    assert_refused("suprex", "observation=200ms", "raise observation to 0.6s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recent_minutes_weigh_most),
        cmocka_unit_test(a_step_needs_both_indicators),
        cmocka_unit_test(response_time_is_a_mean_over_events),
        cmocka_unit_test(a_starting_node_counts_as_idle),
        cmocka_unit_test(contradictions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
