/* Nodes that come up, or do not, and a driver or a store that fails. */
#include "tests/unit/controller/farm.h"

TEST(a_node_is_starting_until_it_is_ready_and_awaited_until_it_answers)
{
    struct farm *farm = farm_new("");
    farm->loading_ms = 5 * SECOND_MS;
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_run(farm, 3 * SECOND_MS);
    assert_true(scaler_awaits_nodes(farm->scaler, LAYER_MATCHERS));
    assert_false(scaler_awaits_nodes(farm->scaler, LAYER_SEQUENCERS));
    farm_run(farm, 5 * SECOND_MS);
    assert_false(scaler_awaits_nodes(farm->scaler, LAYER_MATCHERS));
    assert_state(farm, MATCHER(0), "starting");
    farm_run(farm, 3 * SECOND_MS);
    assert_state(farm, MATCHER(0), "serving");
    farm_free(farm);
}

TEST(the_lowest_name_is_free_only_once_its_stop_is_answered)
{
    struct farm *farm = farm_new("quarantine=off surplus=first-up node-prefix=a-b");
    farm_size(farm, 3);
    farm->fails[DRIVER_STOP] = true;
    farm_size(farm, 2);
    farm_find(farm, "a-b-matcher-0")->is_mute = true;
    farm_size(farm, 3);
    assert_state(farm, "a-b-matcher-0", "stopping");
    assert_state(farm, "a-b-matcher-2", "serving");
    assert_in_range(farm->submitted[DRIVER_STOP], 3, 6);

    farm->fails[DRIVER_STOP] = false;
    farm_run(farm, MINUTE_MS);
    farm_size(farm, 4);
    assert_state(farm, "a-b-matcher-0", "serving");
    farm_free(farm);
}

TEST(a_node_that_never_comes_up_is_stopped_and_replaced)
{
    struct farm *farm = farm_new("startup-timeout=30s");
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_run(farm, SECOND_MS);
    farm_wish(farm, LAYER_MATCHERS, 0);
    farm_find(farm, MATCHER(0))->is_mute = true;
    farm_run(farm, 28 * SECOND_MS);
    assert_int_equal(farm->submitted[DRIVER_STOP], 0);
    farm_run(farm, 15 * SECOND_MS);
    assert_int_equal(farm_told(farm, "startup-timeout"), 1);
    assert_int_equal(farm_matchers(farm).serving, 2);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 1);
    farm_free(farm);
}

TEST(failed_starts_back_off_until_a_success)
{
    struct farm *farm = farm_new("");
    farm->fails[DRIVER_START] = true;
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_run(farm, 2 * MINUTE_MS); /* At about 0, 1, 3, 7, 15, 31 and 63 s. */
    assert_int_equal(farm->submitted[DRIVER_START], 7);
    assert_int_equal(farm->submitted[DRIVER_STOP], 7);
    assert_int_equal(farm_told(farm, "its start failed: the cloud says ? no\n"), 7);
    assert_int_equal(farm_matchers(farm).growths, 1);

    farm->fails[DRIVER_START] = false;
    farm_run(farm, MINUTE_MS);
    farm->fails[DRIVER_START] = true;
    farm_wish(farm, LAYER_MATCHERS, 3);
    farm_run(farm, 2 * SECOND_MS);
    assert_int_equal(farm->submitted[DRIVER_START], 7 + 1 + 2);
    farm_free(farm);
}

TEST(a_node_that_vanishes_is_replaced_at_once_and_stopped_unless_it_returns)
{
    for (int returns = 0; returns < 2; returns++) {
        struct farm *farm = farm_new("");
        farm_size(farm, 2);
        farm_wish(farm, LAYER_MATCHERS, 0);
        farm_find(farm, MATCHER(0))->is_mute = true;
        farm_step(farm);
        assert_state(farm, MATCHER(0), "missing");
        assert_state(farm, MATCHER(1), "starting");
        farm_run(farm, 5 * SECOND_MS);
        farm_find(farm, MATCHER(0))->is_mute = !returns;
        farm_run(farm, MINUTE_MS);
        assert_state(farm, MATCHER(0), returns ? "serving" : "gone");
        assert_state(farm, MATCHER(1), returns ? "gone" : "serving");
        farm_free(farm);
    }
}

TEST(a_node_that_is_no_longer_listed_gets_no_grace)
{
    struct farm *farm = farm_new("max-nodes=2");
    farm_size(farm, 2);
    farm_remove(farm, MATCHER(0));
    farm_run(farm, 2 * SECOND_MS);
    assert_int_equal(farm_told(farm, "no longer lists"), 1);
    assert_state(farm, MATCHER(0), "starting");
    farm_free(farm);
}

TEST(a_list_says_nothing_of_a_start_that_is_under_way)
{
    struct farm *farm = farm_new("");
    farm->call_ms = SECOND_MS;
    farm->start_call_ms = 3 * SECOND_MS;
    for (uint32_t size = 2; size <= 9; size++) {
        farm_wish(farm, LAYER_MATCHERS, size);
        farm_run(farm, 2 * SECOND_MS);
    }
    farm_run(farm, MINUTE_MS);
    assert_int_equal(farm_matchers(farm).serving, 9);
    assert_int_equal(farm_matchers(farm).failures, 0);
    farm_free(farm);
}

TEST(a_node_that_an_operator_drains_is_replaced_and_then_released)
{
    struct farm *farm = farm_new("billing=1h");
    farm_size(farm, 2);
    farm_find(farm, MATCHER(0))->duty = DUTY_DRAIN;
    farm_run(farm, 9 * SECOND_MS);
    assert_state(farm, MATCHER(0), "draining");
    assert_state(farm, MATCHER(1), "starting");
    farm_run(farm, 2 * SECOND_MS);
    assert_state(farm, MATCHER(0), "gone");
    assert_state(farm, MATCHER(1), "serving");
    farm_free(farm);
}

TEST(an_operator_can_call_a_drain_off)
{
    struct farm *farm = farm_new("");
    farm_size(farm, 2);
    farm_find(farm, MATCHER(0))->duty = DUTY_DRAIN;
    farm_run(farm, SECOND_MS);
    farm_find(farm, MATCHER(0))->duty = DUTY_SERVE;
    farm_run(farm, MINUTE_MS);
    assert_state(farm, MATCHER(0), "serving");
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 1);
    farm_free(farm);
}

TEST(while_the_record_cannot_be_stored_nothing_is_started_drained_or_stopped)
{
    struct farm *farm = farm_new("");
    farm_size(farm, 2);
    farm->is_store_down = true;
    farm_wish(farm, LAYER_MATCHERS, 1);
    farm_wish(farm, LAYER_SEQUENCERS, 2);
    farm_run(farm, 20 * MINUTE_MS);
    assert_int_equal(farm->submitted[DRIVER_START] + farm->submitted[DRIVER_STOP], 1);
    assert_int_equal(farm_find(farm, MATCHER(0))->duty, DUTY_SERVE);
    assert_int_equal(farm_told(farm, "cannot be stored"), 1);
    assert_true(scaler_count(farm->scaler, LAYER_SEQUENCERS).cost == 0);

    farm->is_store_down = false;
    farm_run(farm, 12 * SECOND_MS);
    assert_state(farm, MATCHER(0), "gone");
    assert_state(farm, SEQUENCER(0), "serving");
    assert_int_equal(farm->rough_stops, 0);
    farm_free(farm);
}

TEST(nothing_is_started_before_a_list_succeeds)
{
    struct farm *farm = farm_new("min-nodes=2");
    farm->fails[DRIVER_LIST] = true;
    farm_run(farm, 10 * MINUTE_MS);
    assert_int_equal(farm->submitted[DRIVER_START], 0);
    assert_in_range(farm_told(farm, "matchers: failure: the driver could not list"), 1, 5);

    farm->fails[DRIVER_LIST] = false;
    farm_run(farm, 2 * MINUTE_MS);
    assert_int_equal(farm_matchers(farm).serving, 2);
    farm_free(farm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_is_starting_until_it_is_ready_and_awaited_until_it_answers),
        cmocka_unit_test(the_lowest_name_is_free_only_once_its_stop_is_answered),
        cmocka_unit_test(a_node_that_never_comes_up_is_stopped_and_replaced),
        cmocka_unit_test(failed_starts_back_off_until_a_success),
        cmocka_unit_test(a_node_that_vanishes_is_replaced_at_once_and_stopped_unless_it_returns),
        cmocka_unit_test(a_node_that_is_no_longer_listed_gets_no_grace),
        cmocka_unit_test(a_list_says_nothing_of_a_start_that_is_under_way),
        cmocka_unit_test(a_node_that_an_operator_drains_is_replaced_and_then_released),
        cmocka_unit_test(an_operator_can_call_a_drain_off),
        cmocka_unit_test(while_the_record_cannot_be_stored_nothing_is_started_drained_or_stopped),
        cmocka_unit_test(nothing_is_started_before_a_list_succeeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
