#include "tests/unit/policies/trial.h"

#define SETTINGS "low=1000 high=2000 gain=0.001 interval=1s"

TEST(inside_the_band_nothing_changes)
{
    struct trial *trial = trial_new("band", SETTINGS, 4);
    assert_int_equal(SHOW(trial, 60, .backlog = 1001), 4);
    assert_int_equal(SHOW(trial, 60, .backlog = 1999), 4);
    trial_free(trial);
}

TEST(the_distance_from_the_mark_adds_up)
{
    struct trial *trial = trial_new("band", SETTINGS, 4);
    assert_int_equal(SHOW(trial, 1, .backlog = 2600), 4); /* U = 4 + 0.001 x 600 = 4.6 */
    assert_int_equal(SHOW(trial, 1, .backlog = 2700), 5); /* 5.3 */
    assert_int_equal(SHOW(trial, 1, .backlog = 5000), 8); /* 8.3 */
    assert_contains(trial->reason, "5000 events wait, above the mark of 2000");
    assert_int_equal(SHOW(trial, 2, .backlog = 500), 8); /* 8.3 - 2 x 0.5 = 7.3 */
    assert_int_equal(SHOW(trial, 1, .backlog = 500), 7); /* 6.8 */
    trial_free(trial);
}

TEST(it_does_not_wind_up)
{
    struct trial *trial = trial_new("band", SETTINGS, 4);
    trial->is_pinned = true;
    SHOW(trial, 60, .backlog = 5000);
    assert_int_equal(trial->asked, 7);

    trial->is_pinned = false;
    assert_int_equal(SHOW(trial, 1, .backlog = 4000), 4); /* The queue is falling. */
    trial->types[0].startup_s = 30;
    assert_int_equal(SHOW(trial, 29, .backlog = 5000), 7);
    trial_free(trial);
}

TEST(crossed_marks_are_refused)
{
    assert_refused("band", "low=10 high=5", "low (10) is above high (5)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inside_the_band_nothing_changes),
        cmocka_unit_test(the_distance_from_the_mark_adds_up),
        cmocka_unit_test(it_does_not_wind_up),
        cmocka_unit_test(crossed_marks_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
