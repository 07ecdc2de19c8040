#include "tests/unit/policies/trial.h"

struct change {
    int second;
    uint32_t size;
};

/* A step up, a slow fall and a rise, with a ripple. */
static double load_at(int second)
{
    int level = second < 100    ? 3000
                : second < 500  ? 15000
                : second < 1300 ? 15000 - (second - 500) * 15
                                : 3000 + (second - 1300) * 20;
    return level + second / 7 * 7919 % 1500;
}

static void assert_changes(double startup_s, const struct change *changes, size_t count)
{
    struct trial *trial = trial_new("hpa", "", 4);
    trial->types[0].startup_s = startup_s;
    uint32_t expected = 4;
    for (int second = 0; second < 1800; second++) {
        if (count > 0 && changes->second == second + 1) {
            expected = changes++->size;
            count--;
        }
        assert_int_equal(trial_load(trial, 1, load_at(second)), expected);
    }
    trial_free(trial);
}

/* The changes are those that hpa() of elasticity.py makes for load_at. */
TEST(it_decides_as_the_reference_does)
{
    static const struct change quick[] = {
        {30, 5},    {120, 7},   {135, 9},   {150, 12},  {165, 15},  {180, 19},  {195, 24},
        {210, 30},  {225, 32},  {570, 21},  {795, 20},  {855, 19},  {900, 18},  {975, 17},
        {1020, 16}, {1065, 15}, {1125, 14}, {1170, 13}, {1245, 12}, {1275, 11}, {1335, 10},
        {1395, 9},  {1530, 11}, {1605, 13}, {1710, 16}};
    static const struct change slow[] = {
        {30, 5},    {120, 7},   {195, 9},   {270, 12},  {345, 15},  {420, 19},  {495, 24},
        {570, 30},  {645, 32},  {1020, 26}, {1035, 16}, {1065, 15}, {1125, 14}, {1170, 13},
        {1245, 12}, {1275, 11}, {1335, 10}, {1395, 9},  {1530, 11}, {1605, 13}, {1710, 16}};
    assert_changes(10, quick, COUNT_OF(quick));
    assert_changes(60, slow, COUNT_OF(slow));
}

TEST(a_tenth_off_the_target_is_tolerated)
{
    struct trial *trial = trial_new("hpa", "window=0", 20);
    assert_int_equal(SHOW(trial, 15, .utilisation = 0.88), 20);
    assert_int_equal(SHOW(trial, 15, .utilisation = 0.72), 20);
    assert_int_equal(SHOW(trial, 15, .utilisation = 0.70), 18); /* 20 x 0.70 / 0.8 = 17.5 */
    assert_int_equal(SHOW(trial, 15, .utilisation = 0.90), 21); /* 18 x 0.90 / 0.8 = 20.25 */
    trial_free(trial);
}

TEST(growth_is_held_to_four_nodes_or_a_doubling)
{
    struct trial *trial = trial_new("hpa", "target=10%", 1);
    assert_int_equal(SHOW(trial, 15, .utilisation = 1), 5);
    assert_int_equal(SHOW(trial, 15, .utilisation = 1), 10);
    trial_free(trial);
    assert_refused("hpa", "growth-factor=1 growth-nodes=0", "never grow");
}

TEST(the_first_size_is_kept_for_one_window)
{
    struct trial *trial = trial_new("hpa", "", 8);
    assert_int_equal(trial_load(trial, 314, 0), 8);
    assert_int_equal(trial_load(trial, 1, 0), 1);
    trial_free(trial);
}

TEST(the_work_of_quarantined_nodes_counts)
{
    struct trial *trial = trial_new("hpa", "window=0", 4);
    trial->situation.quarantined_serving = 4;
    assert_int_equal(SHOW(trial, 15, .utilisation = 0.4), 4);
    trial_free(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_decides_as_the_reference_does),
        cmocka_unit_test(a_tenth_off_the_target_is_tolerated),
        cmocka_unit_test(growth_is_held_to_four_nodes_or_a_doubling),
        cmocka_unit_test(the_first_size_is_kept_for_one_window),
        cmocka_unit_test(the_work_of_quarantined_nodes_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
