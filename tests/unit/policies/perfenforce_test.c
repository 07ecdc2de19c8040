#include "tests/unit/policies/trial.h"

/* With the default interval of 5 s and promise of 4 s. */
static uint32_t run_query(struct trial *trial, double ratio)
{
    return SHOW(trial, 5, .waiting_s = 4 * ratio);
}

TEST(latency_is_the_time_at_work_and_the_wait_that_is_left)
{
    /* (0.6 x 5 + 3) / 4 = 1.5, where the backlog takes 30,000 / (10 x 1,000) = 3 s. */
    struct trial *trial = trial_new("pi", "kp=0 ki=1", 10);
    assert_int_equal(
        SHOW(trial, 5, .utilisation = 0.6, .waiting_s = 1, .backlog = 30000, .service_rate = 1000),
        15);
    assert_contains(trial->reason, "1.50 of the promise");

    /* Without the help from quarantine it would have been 0.6 x 5 / 4 x 20 / 15 = 1. */
    trial->situation.quarantined_serving = 5;
    assert_int_equal(SHOW(trial, 5, .utilisation = 0.6), 15);
    trial_free(trial);
}

TEST(pi_follows_equation_3)
{
    struct trial *trial = trial_new("pi", "kp=0.2 ki=0.5", 10);
    assert_int_equal(run_query(trial, 2), 17);   /* e = 10; 10 + 5 + 2 */
    assert_int_equal(run_query(trial, 1.2), 17); /* e = 3.4; 10 + 6.7 + 0.68 */
    assert_int_equal(run_query(trial, 0.5), 11); /* e = -8.5; 10 + 2.45 - 1.7 */
    assert_int_equal(run_query(trial, 1), 12);   /* e = 0; 10 + 2.45 */
    trial_free(trial);
}

TEST(pi_averages_over_its_window)
{
    struct trial *trial = trial_new("pi", "kp=0 ki=1 window=3", 10);
    for (int i = 0; i < 150; i++) {
        assert_int_equal(run_query(trial, 1), 10);
    }
    assert_int_equal(run_query(trial, 2.5), 15); /* y = (1 + 1 + 2.5) / 3 */
    trial_free(trial);
}

TEST(pi_does_not_wind_up_while_pinned_or_while_nodes_start)
{
    struct trial *trial = trial_new("pi", "kp=0 ki=0.5", 4);
    trial->is_pinned = true;
    SHOW(trial, 100, .waiting_s = 8);
    assert_int_equal(trial->asked, 6);
    trial->is_pinned = false;
    trial->types[0].startup_s = 60;
    assert_int_equal(SHOW(trial, 60, .waiting_s = 8), 6);
    trial_free(trial);
}

TEST(rl_follows_equation_4)
{
    struct trial *trial = trial_new("rl", "alpha=0.5 drag=0 tiers=4,6,8,10,12", 4);
    assert_int_equal(run_query(trial, 2), 6); /* R(4) = 1.5, and 6 becomes active at 1. */
    assert_contains(trial->reason, "1.50 at 4 nodes and 1.00 at 6");
    assert_int_equal(run_query(trial, 1.4), 8); /* R(6) = 1.2, and R(8) = 1. */
    assert_int_equal(run_query(trial, 0.7), 8); /* R(8) = 0.85 */
    assert_int_equal(run_query(trial, 0.7), 6); /* R(8) = 0.775 is further from 1 than 1.2. */
    trial_free(trial);
}

TEST(rl_drags_other_sizes_along)
{
    struct trial *trial = trial_new("rl", "alpha=1 drag=50% tiers=4,8", 4);
    assert_int_equal(run_query(trial, 5), 8);
    assert_int_equal(run_query(trial, 0.25), 8); /* R(4) = (5 + 0.5) / 2 = 2.75 */
    assert_int_equal(run_query(trial, 0.25), 4); /* R(4) = 1.625, and R(8) = 0.25. */
    trial_free(trial);
}

/* The queries of these need 8,000 x 5 / 1,000 / 4 = 10 nodes. */
static uint32_t run_load(struct trial *trial, double ratio)
{
    return SHOW(trial, 5, .arrival_rate = 8000, .service_rate = 1000, .waiting_s = 4 * ratio);
}

TEST(perceptron_sizes_for_the_next_query_and_learns)
{
    struct trial *trial = trial_new("perceptron", "learning-rate=0.5", 2);
    assert_int_equal(run_load(trial, 1), 10);

    /* The features were 1, 0 and 1, and the error 0.8, so w0 and w2 rise by 0.5 x 0.8 / 2 = 0.2.
     * 1.2 x 10 / n + 0.2 is 1 at 15. */
    assert_int_equal(run_load(trial, 1.8), 15);
    trial_free(trial);

    /* 10 nodes, and 12,000 / 1,000 / 4 for the backlog. */
    trial = trial_new("perceptron", "", 2);
    assert_int_equal(SHOW(trial, 5, .arrival_rate = 8000, .service_rate = 1000, .backlog = 12000),
                     13);
    trial_free(trial);
}

TEST(the_buffer_follows_equation_5)
{
    struct trial *trial = trial_new("perceptron-buffer", "learning-rate=0 kp=2 window=2", 2);
    assert_int_equal(run_load(trial, 1), 10);
    assert_int_equal(run_load(trial, 1.25), 14); /* Short by 20%: 10 x (1 + 2 x 0.2) */
    assert_int_equal(run_load(trial, 0.1), 12);  /* Too high counts as 0: 10 x (1 + 2 x 0.1) */
    assert_int_equal(run_load(trial, 0.1), 10);
    trial_free(trial);
}

TEST(each_keeps_to_its_tiers_and_settles_at_any_rate)
{
    static const char *const names[] = {"pi", "rl", "perceptron", "perceptron-buffer"};
    static const double node_rates[] = {0.5, 1000, 8e6};
    for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(node_rates); i++) {
        struct trial *trial = trial_new(names[i % COUNT_OF(names)], "tiers=4,6,8,10,12", 5);
        trial->node_rate = node_rates[i / COUNT_OF(names)];
        trial->types[0].startup_s = 2;
        for (int query = 0; query < 200; query++) {
            uint32_t size = trial_load(trial, 5, 6.5 * trial->node_rate);
            assert_true(size % 2 == 0 && size >= 4 && size <= 12);
            assert_true(query < 100 || size == 8); /* 6.5 x 5 / 4 = 8.1 */
        }
        assert_int_equal(trial_load(trial, 300, 0), 4);
        trial_free(trial);
    }
}

TEST(a_tier_beyond_the_limits_is_the_limit)
{
    struct trial *trial = trial_new("pi", "tiers=4,40", 4);
    assert_int_equal(SHOW(trial, 60, .waiting_s = 100), 32);
    assert_int_equal(trial->asked, 32);
    trial_free(trial);
}

TEST(senseless_settings_are_refused)
{
    assert_refused("pi", "kp=0 ki=0", "never act");
    assert_refused("pi", "tiers=6,4", "rising sizes");
    assert_refused("rl", "tiers=4,", "'4,'");
    assert_refused("perceptron", "tiers=0,4", "from 1 to 256");
    assert_refused("perceptron-buffer", "tiers=4,257", "from 1 to 256");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(latency_is_the_time_at_work_and_the_wait_that_is_left),
        cmocka_unit_test(pi_follows_equation_3),
        cmocka_unit_test(pi_averages_over_its_window),
        cmocka_unit_test(pi_does_not_wind_up_while_pinned_or_while_nodes_start),
        cmocka_unit_test(rl_follows_equation_4),
        cmocka_unit_test(rl_drags_other_sizes_along),
        cmocka_unit_test(perceptron_sizes_for_the_next_query_and_learns),
        cmocka_unit_test(the_buffer_follows_equation_5),
        cmocka_unit_test(each_keeps_to_its_tiers_and_settles_at_any_rate),
        cmocka_unit_test(a_tier_beyond_the_limits_is_the_limit),
        cmocka_unit_test(senseless_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
