#include "tests/unit/policies/trial.h"

TEST(above_the_upper_bound_it_grows_at_once)
{
    struct trial *trial = trial_new("waiting", "", 2);
    struct findings findings = {
        .arrival_rate = 4000, .service_rate = 1000, .backlog = 5000, .waiting_s = 0.4};
    assert_int_equal(trial_show(trial, 60, findings), 2);
    findings.waiting_s = 0.6;
    assert_int_equal(trial_show(trial, 0.2, findings), 5); /* (4000 + 5000 / 10) / 1000 = 4.5 */

    /* Five nodes clear that backlog in time, so there is no need for more. */
    assert_int_equal(trial_show(trial, 60, findings), 5);
    trial_free(trial);
}

TEST(with_nothing_timed_it_adds_one_node_in_each_timeout)
{
    struct trial *trial = trial_new("waiting", "", 2);
    assert_int_equal(SHOW(trial, 25, .waiting_s = 3), 5);
    trial_free(trial);
}

TEST(it_waits_for_nodes_that_are_starting)
{
    struct trial *trial = trial_new("waiting", "", 2);
    trial->types[0].startup_s = 60;
    trial_load(trial, 59, 5000);
    assert_int_equal(trial->changes, 1);
    trial_free(trial);
}

TEST(below_the_lower_bound_it_sheds_only_spare_nodes)
{
    struct trial *trial = trial_new("waiting", "", 8);
    assert_int_equal(trial_load(trial, 9.8, 4000), 8);
    assert_int_equal(trial_load(trial, 0.2, 4000), 7);
    assert_int_equal(trial_load(trial, 600, 4000), 5); /* 4 / 0.9 = 4.4 */
    assert_int_equal(trial->changes, 3);
    assert_int_equal(SHOW(trial, 600, .waiting_s = 0.2), 5);
    trial_free(trial);
}

TEST(crossed_bounds_are_refused)
{
    assert_refused("waiting", "low=2s high=1s", "low (2) is above high (1)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(above_the_upper_bound_it_grows_at_once),
        cmocka_unit_test(with_nothing_timed_it_adds_one_node_in_each_timeout),
        cmocka_unit_test(it_waits_for_nodes_that_are_starting),
        cmocka_unit_test(below_the_lower_bound_it_sheds_only_spare_nodes),
        cmocka_unit_test(crossed_bounds_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
