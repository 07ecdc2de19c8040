#include "tests/unit/policies/trial.h"

/* One small node serves. A large one is cheaper for its speed, but slow to start, and draws more.
 */
static struct trial *two_types(const char *settings)
{
    struct trial *trial = trial_new("deadline", settings, 1);
    trial->types[0] = (struct node_type){.speed = 1, .hour_price = 1, .watts = 100, .startup_s = 5};
    trial->types[1] =
        (struct node_type){.speed = 4, .hour_price = 3, .watts = 800, .startup_s = 50};
    trial->situation.type_count = 2;
    return trial;
}

static void show_demands(struct trial *trial, const struct demand *demands, size_t count)
{
    struct findings findings = {.service_rate = 1000, .demands = demands, .demand_count = count};
    for (size_t i = 0; i < count; i++) {
        findings.backlog += demands[i].backlog;
    }
    trial_show(trial, 1, findings);
}

static void assert_mix(struct trial *trial, uint32_t small, uint32_t large)
{
    assert_int_equal(trial->situation.counts[0], small);
    assert_int_equal(trial->situation.counts[1], large);
}

TEST(a_near_deadline_takes_the_type_that_starts_in_time)
{
    /* In 300 s the first node does 300 of the 2,300 s of work, a new small one 295, and a large one
     * 4 x 250. So two large ones cost 6, and seven small ones 7. */
    struct trial *trial = two_types("deadline=300s");
    show_demands(trial, &(struct demand){.backlog = 2300e3}, 1);
    assert_mix(trial, 1, 2);
    trial_free(trial);

    /* In 60 s a small one does 55 for a price of 1, and a large one 40 for 3. (280 - 60) / 55 = 4
     */
    trial = two_types("deadline=300s");
    show_demands(trial, &(struct demand){.backlog = 280e3, .waiting_s = 240}, 1);
    assert_mix(trial, 5, 0);
    trial_free(trial);
}

TEST(each_backlog_waits_for_those_that_are_due_before_it)
{
    /* Due in 15 s are 35, which takes (35 - 15) / 10 = 2 more nodes. Due in 25 s are 35 + 70, which
     * takes (105 - 25) / 20 = 4. */
    struct trial *trial = two_types("deadline=30s");
    struct demand demands[] = {{.backlog = 70e3, .waiting_s = 5},
                               {.backlog = 35e3, .waiting_s = 15}};
    show_demands(trial, demands, COUNT_OF(demands));
    assert_mix(trial, 5, 0);

    /* A second on, those that are starting are counted for the time that they will serve. */
    demands[0].waiting_s++;
    demands[1].waiting_s++;
    demands[1].backlog -= 1000;
    show_demands(trial, demands, COUNT_OF(demands));
    assert_int_equal(trial->changes, 1);
    trial_free(trial);
}

TEST(a_backlog_that_must_be_late_gets_a_new_deadline)
{
    /* It is due in 5 + 10 s. (55 - 15) / 10 = 4 */
    struct trial *trial = two_types("");
    show_demands(trial, &(struct demand){.backlog = 55e3, .waiting_s = 60}, 1);
    assert_mix(trial, 5, 0);
    assert_contains(trial->reason, "will be late");
    trial_free(trial);
}

TEST(a_node_that_is_being_replaced_does_no_work_meanwhile)
{
    struct trial *trial = two_types("");
    show_demands(trial, NULL, 0);
    trial->ready_at[0][0] = UINT64_MAX;
    show_demands(trial, &(struct demand){.backlog = 9e3}, 1); /* Each node does 5 in 10 s. */
    assert_mix(trial, 2, 0);
    trial_free(trial);
}

TEST(a_steady_load_moves_to_the_cheapest_mix_without_a_gap)
{
    struct trial *trial = two_types("");
    trial_load(trial, 120, 7100);
    trial->late_events = 0;
    trial_load(trial, 600, 7100);
    assert_mix(trial, 0, 2); /* 7.1 / 0.9 = 7.9 */
    assert_true(trial->late_events == 0);
    uint32_t changes = trial->changes;
    trial_load(trial, 600, 7100);
    assert_int_equal(trial->changes, changes);
    trial_load(trial, 600, 0);
    assert_mix(trial, 1, 0);
    trial_free(trial);
}

TEST(the_energy_cap_and_the_budget_bind)
{
    struct trial *trial = two_types("max-watts=1200");
    trial_load(trial, 900, 7100);
    assert_mix(trial, 8, 0); /* Beside these, a large one would break the cap while it started. */
    trial_load(trial, 300, 50000);
    assert_mix(trial, 12, 0);
    trial_free(trial);

    trial = two_types("");
    trial->situation.hour_budget = 7;
    trial_load(trial, 300, 50000);
    assert_mix(trial, 1, 2);
    assert_contains(trial->reason, "fastest mix");
    trial_free(trial);

    trial = two_types("max-watts=1");
    trial_load(trial, 300, 50000);
    assert_mix(trial, 1, 0);
    trial_free(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_near_deadline_takes_the_type_that_starts_in_time),
        cmocka_unit_test(each_backlog_waits_for_those_that_are_due_before_it),
        cmocka_unit_test(a_backlog_that_must_be_late_gets_a_new_deadline),
        cmocka_unit_test(a_node_that_is_being_replaced_does_no_work_meanwhile),
        cmocka_unit_test(a_steady_load_moves_to_the_cheapest_mix_without_a_gap),
        cmocka_unit_test(the_energy_cap_and_the_budget_bind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
