#include "tests/unit/controller/farm.h"

/* Matchers 0, 1 and 2 are then 55, 35 and 20 minutes into an hour; 0 is in its second. */
static struct farm *three_of_different_ages(const char *settings)
{
    struct farm *farm = farm_new(settings);
    const uint64_t gaps_ms[] = {80 * MINUTE_MS, 15 * MINUTE_MS, 20 * MINUTE_MS};
    for (uint32_t i = 0; i < COUNT_OF(gaps_ms); i++) {
        farm_wish(farm, LAYER_MATCHERS, i + 2);
        farm_run(farm, gaps_ms[i]);
    }
    return farm;
}

static void shrink_to(struct farm *farm, uint32_t nodes)
{
    farm_wish(farm, LAYER_MATCHERS, nodes);
    farm_step(farm);
}

static void run_until_gone(struct farm *farm, const char *name)
{
    for (uint64_t run_ms = 0; farm_find(farm, name) != NULL; run_ms += SAMPLE_EVERY_MS) {
        assert_true(run_ms < 3 * HOUR_MS);
        farm_step(farm);
    }
}

TEST(cost_aware_takes_the_node_that_is_furthest_into_its_hour)
{
    struct farm *farm = three_of_different_ages("billing=1h");
    farm_run(farm, 10 * MINUTE_MS); /* 5, 45 and 30. */
    shrink_to(farm, 3);
    assert_state(farm, MATCHER(1), "quarantined");
    shrink_to(farm, 2);
    assert_state(farm, MATCHER(2), "quarantined");
    assert_state(farm, MATCHER(0), "serving");
    farm_free(farm);
}

TEST(a_node_at_the_very_end_of_its_hour_stays_since_its_going_would_buy_another)
{
    const char *const settings[] = {"billing=1h quarantine=off", "billing=1h"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct farm *farm = three_of_different_ages(settings[i]);
        farm_run(farm, 5 * MINUTE_MS + SAMPLE_EVERY_MS); /* The next step ends its second hour. */
        shrink_to(farm, 3);
        assert_state(farm, MATCHER(0), "serving");
        assert_state(farm, MATCHER(1), i == 0 ? "draining" : "quarantined");
        farm_free(farm);
    }
}

TEST(the_other_choices_go_by_load_or_by_age)
{
    const char *const cases[][2] = {{"surplus=load-aware", MATCHER(1)},
                                    {"surplus=first-up", MATCHER(0)},
                                    {"surplus=last-up", MATCHER(2)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct farm *farm = farm_new(cases[i][0]);
        for (uint32_t size = 2; size <= 4; size++) {
            farm_size(farm, size);
        }
        farm_find(farm, MATCHER(0))->load = 0.5;
        farm_find(farm, MATCHER(1))->load = 0.1;
        farm_find(farm, MATCHER(2))->load = 0.3;
        shrink_to(farm, 3);
        assert_state(farm, cases[i][1], "quarantined");
        assert_int_equal(farm_matchers(farm).quarantined, 1);
        farm_free(farm);
    }
}

TEST(no_node_stands_idle_for_one_that_is_not_up_yet)
{
    struct farm *farm = three_of_different_ages("billing=1h quarantined=idle");
    farm_wish(farm, LAYER_MATCHERS, 5);
    farm_run(farm, 1400);
    shrink_to(farm, 4);
    assert_state(farm, MATCHER(3), "quarantined");
    assert_int_equal(farm_matchers(farm).serving, 4);
    farm_free(farm);
}

TEST(billed_by_the_second_a_node_that_is_not_up_yet_is_the_surplus)
{
    struct farm *farm = farm_new("");
    farm_size(farm, 2);
    farm_wish(farm, LAYER_MATCHERS, 3);
    farm_run(farm, 1400);
    shrink_to(farm, 2);
    assert_state(farm, MATCHER(1), "quarantined");
    farm_free(farm);
}

/* The paper's example: surplus after 5 hours and 20 minutes, it is kept for the other 40. */
TEST(a_surplus_node_serves_out_its_period_and_is_gone_before_the_next)
{
    struct farm *farm = farm_new("billing=1h price=2");
    farm->drain_ms = 20 * SECOND_MS;
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_run(farm, 5 * HOUR_MS + 20 * MINUTE_MS);
    farm_wish(farm, LAYER_MATCHERS, 1);
    farm_run(farm, 38 * MINUTE_MS);
    assert_state(farm, MATCHER(0), "quarantined");
    assert_int_equal(farm_find(farm, MATCHER(0))->duty, DUTY_SERVE);

    farm_run(farm, HOUR_MS);
    assert_state(farm, MATCHER(0), "gone");
    assert_int_equal(farm->rough_stops, 0);
    assert_float_equal(farm_matchers(farm).cost, 6 * 2, 1e-6);
    farm_free(farm);
}

TEST(a_slow_release_is_begun_earlier_the_next_time)
{
    struct farm *farm = farm_new("billing=10m price=6");
    farm->drain_ms = MINUTE_MS;
    for (int round = 0; round < 2; round++) {
        farm_size(farm, 2);
        shrink_to(farm, 1);
        run_until_gone(farm, MATCHER(0));
    }
    assert_float_equal(farm_matchers(farm).cost, 2 + 1, 1e-6);
    farm_free(farm);
}

TEST(with_a_short_period_quarantine_lasts_about_a_learned_start_up)
{
    struct farm *farm = farm_new("startup=1s");
    farm->startup_ms = MINUTE_MS;
    farm_size(farm, 2);
    shrink_to(farm, 1);
    uint64_t since_ms = farm->now.steady_ms;
    run_until_gone(farm, MATCHER(0));
    assert_in_range(farm->now.steady_ms - since_ms, 59 * SECOND_MS, 61 * SECOND_MS);
    farm_free(farm);
}

TEST(a_short_life_costs_the_minimum_of_its_type)
{
    struct farm *farm = farm_new("quarantine=off node-types=a,b:price=3600:billing-minimum=1m");
    farm_wish_second_type(farm, 1);
    farm_size(farm, 2);
    assert_string_equal(farm_find(farm, MATCHER(0))->type, "b");
    farm_wish_second_type(farm, 0);
    farm_size(farm, 1);
    assert_int_equal(farm_matchers(farm).running, 0);
    assert_float_equal(farm_matchers(farm).cost, 60, 1e-6);
    farm_free(farm);
}

TEST(growth_restores_a_ready_node_and_then_the_one_with_most_paid_time_left)
{
    struct farm *farm = three_of_different_ages("billing=1h quarantined=idle");
    farm->startup_ms = 4 * MINUTE_MS;
    farm_wish(farm, LAYER_MATCHERS, 5);
    farm_run(farm, SECOND_MS);
    shrink_to(farm, 1);
    assert_int_equal(farm_find(farm, MATCHER(2))->duty, DUTY_REST);

    const char *const restored[] = {MATCHER(2), MATCHER(1), MATCHER(0), MATCHER(3)};
    for (uint32_t i = 0; i < COUNT_OF(restored); i++) {
        farm_wish(farm, LAYER_MATCHERS, i + 2);
        farm_step(farm);
        assert_state(farm, restored[i], i < 3 ? "serving" : "starting");
        assert_int_equal(farm_find(farm, restored[i])->duty, DUTY_SERVE);
    }
    assert_int_equal(farm_matchers(farm).restores, 4);
    assert_int_equal(farm->submitted[DRIVER_START], 4);
    farm_free(farm);
}

static uint32_t steps_in_quarantine(struct farm *farm, uint32_t steps_max)
{
    farm_size(farm, 2);
    farm_wish(farm, LAYER_MATCHERS, 1);
    uint32_t steps = 0;
    do {
        farm_step(farm);
    } while (farm_matchers(farm).quarantined > 0 && ++steps < steps_max);
    return steps;
}

TEST(growth_in_the_step_of_a_release_gets_the_node_back)
{
    struct farm *farm = farm_new("");
    uint32_t steps = steps_in_quarantine(farm, 1000);
    farm_free(farm);

    farm = farm_new("");
    steps_in_quarantine(farm, steps);
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_step(farm);
    assert_state(farm, MATCHER(0), "serving");
    farm_free(farm);
}

TEST(a_node_is_drained_before_its_stop_but_not_for_ever)
{
    struct farm *farm = farm_new("quarantine=off");
    farm->drain_ms = HOUR_MS;
    farm_size(farm, 2);
    farm_wish(farm, LAYER_MATCHERS, 1);
    farm_run(farm, 9 * MINUTE_MS);
    assert_state(farm, MATCHER(0), "draining");
    farm_run(farm, 2 * MINUTE_MS);
    assert_state(farm, MATCHER(0), "gone");
    assert_int_equal(farm_told(farm, "has not drained"), 1);
    farm_free(farm);
}

TEST(ordered_nodes_go_from_the_top_and_come_back_from_the_bottom)
{
    struct farm *farm = three_of_different_ages("billing=1h");
    farm->has_orders = true;
    farm_run(farm, MINUTE_MS);
    shrink_to(farm, 3);
    assert_state(farm, MATCHER(2), "quarantined");
    shrink_to(farm, 1);
    shrink_to(farm, 2);
    assert_state(farm, MATCHER(0), "serving");

    shrink_to(farm, 1);
    farm_run(farm, 30 * MINUTE_MS); /* The hours of the lower two have ended. */
    assert_int_equal(farm_matchers(farm).quarantined, 3);
    run_until_gone(farm, MATCHER(0));
    assert_int_equal(farm->unordered_stops + farm->rough_stops, 0);
    farm_free(farm);
}

TEST(no_ordered_node_is_started_above_one_that_is_leaving)
{
    struct farm *farm = farm_new("quarantine=off");
    farm->has_orders = true;
    farm->drain_ms = 5 * SECOND_MS;
    farm_size(farm, 3);
    shrink_to(farm, 2);
    farm_wish(farm, LAYER_MATCHERS, 3);
    farm_run(farm, 20 * SECOND_MS);
    assert_state(farm, MATCHER(1), "serving");
    assert_int_equal(farm_told(farm, MATCHER(2)), 0);
    farm_free(farm);
}

TEST(nothing_is_quarantined_before_a_list_has_said_whether_nodes_have_orders)
{
    struct farm *farm = farm_new("surplus=first-up billing=1h");
    farm->has_orders = true;
    farm->start_call_ms = 3 * SECOND_MS;
    farm_wish(farm, LAYER_MATCHERS, 3);
    farm_run(farm, SECOND_MS);
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_run(farm, MINUTE_MS);
    assert_state(farm, MATCHER(1), "quarantined");
    assert_int_equal(farm_matchers(farm).quarantines, 1);
    farm_free(farm);
}

TEST(a_quarantined_node_that_ends_up_below_a_serving_one_changes_places_with_it)
{
    struct farm *farm = farm_new("billing=1h");
    farm->has_orders = true;
    farm_size(farm, 3);
    shrink_to(farm, 1);
    farm_find(farm, MATCHER(0))->is_mute = true;
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_step(farm);
    assert_state(farm, MATCHER(1), "serving");
    farm_find(farm, MATCHER(0))->is_mute = false;
    farm_step(farm);
    assert_state(farm, MATCHER(0), "serving");
    assert_state(farm, MATCHER(1), "quarantined");
    farm_free(farm);
}

TEST(a_drained_node_that_ends_up_below_a_serving_one_is_made_anew)
{
    struct farm *farm = farm_new("quarantine=off");
    farm->has_orders = true;
    farm->drain_ms = MINUTE_MS;
    farm_size(farm, 2);
    shrink_to(farm, 1);
    farm_add(farm, LAYER_MATCHERS, MATCHER(1), false);
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_run(farm, 4 * MINUTE_MS);
    assert_state(farm, MATCHER(0), "serving");
    assert_state(farm, MATCHER(1), "gone");
    farm_free(farm);
}

TEST(quarantine_gives_way_to_what_is_wanted_and_the_limits_hold_meanwhile)
{
    struct farm *farm = farm_new("billing=1h budget=2");
    farm_size(farm, 3);
    shrink_to(farm, 1);
    farm_wish(farm, LAYER_SEQUENCERS, 2);
    for (int step = 0; step < 100; step++) {
        farm_step(farm);
        assert_true(farm_running(farm, LAYER_MATCHERS) + farm_running(farm, LAYER_SEQUENCERS) <= 2);
    }
    assert_state(farm, SEQUENCER(0), "serving");
    assert_int_equal(farm_matchers(farm).quarantined, 1);
    farm_free(farm);

    farm = farm_new("billing=1h max-nodes=2 node-types=small,large");
    farm_size(farm, 2);
    farm_wish_second_type(farm, 1);
    for (int step = 0; step < 100; step++) {
        farm_step(farm);
        assert_true(farm_running(farm, LAYER_MATCHERS) <= 1);
    }
    assert_string_equal(farm_find(farm, MATCHER(0))->type, "large");
    farm_free(farm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cost_aware_takes_the_node_that_is_furthest_into_its_hour),
        cmocka_unit_test(
            a_node_at_the_very_end_of_its_hour_stays_since_its_going_would_buy_another),
        cmocka_unit_test(the_other_choices_go_by_load_or_by_age),
        cmocka_unit_test(no_node_stands_idle_for_one_that_is_not_up_yet),
        cmocka_unit_test(billed_by_the_second_a_node_that_is_not_up_yet_is_the_surplus),
        cmocka_unit_test(a_surplus_node_serves_out_its_period_and_is_gone_before_the_next),
        cmocka_unit_test(a_slow_release_is_begun_earlier_the_next_time),
        cmocka_unit_test(with_a_short_period_quarantine_lasts_about_a_learned_start_up),
        cmocka_unit_test(a_short_life_costs_the_minimum_of_its_type),
        cmocka_unit_test(growth_restores_a_ready_node_and_then_the_one_with_most_paid_time_left),
        cmocka_unit_test(growth_in_the_step_of_a_release_gets_the_node_back),
        cmocka_unit_test(a_node_is_drained_before_its_stop_but_not_for_ever),
        cmocka_unit_test(ordered_nodes_go_from_the_top_and_come_back_from_the_bottom),
        cmocka_unit_test(no_ordered_node_is_started_above_one_that_is_leaving),
        cmocka_unit_test(nothing_is_quarantined_before_a_list_has_said_whether_nodes_have_orders),
        cmocka_unit_test(
            a_quarantined_node_that_ends_up_below_a_serving_one_changes_places_with_it),
        cmocka_unit_test(a_drained_node_that_ends_up_below_a_serving_one_is_made_anew),
        cmocka_unit_test(quarantine_gives_way_to_what_is_wanted_and_the_limits_hold_meanwhile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
