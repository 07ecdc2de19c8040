/* What a new controller makes of the record, and of what the driver lists. */
#include "proto/base/random.h"
#include "tests/unit/controller/farm.h"

#ifndef SEEDS /* A longer search sets it. */
#define SEEDS 96
#endif

TEST(listed_nodes_with_our_prefix_are_adopted_and_no_others)
{
    struct farm *farm = farm_new("");
    farm_add(farm, LAYER_MATCHERS, MATCHER(3), false);
    farm_add(farm, LAYER_MATCHERS, "other-matcher-0", false)->is_mute = true;
    farm_add(farm, LAYER_MATCHERS, "seula-matcher-x-matcher-0", false)->is_mute = true;
    farm_run(farm, MINUTE_MS);
    assert_state(farm, MATCHER(3), "serving");
    assert_int_equal(farm_matchers(farm).running, 1);
    assert_int_equal(farm_matchers(farm).wanted, 2);

    /* A later list finds a stray, which never answers. */
    farm_add(farm, LAYER_MATCHERS, MATCHER(7), false)->is_mute = true;
    farm_run(farm, MINUTE_MS);
    assert_null(farm_find(farm, MATCHER(7)));
    assert_int_equal(farm->submitted[DRIVER_STOP], 1);
    farm_free(farm);
}

TEST(recorded_nodes_and_those_started_by_hand_have_a_grace_to_answer)
{
    struct farm *farm = farm_new("");
    farm_size(farm, 3);
    farm_wish(farm, LAYER_MATCHERS, 0);
    farm_kill_controller(farm, true);
    for (size_t i = 0; i < farm->machine_count; i++) {
        farm->machines[i].answers_ms = farm->now.steady_ms + 5 * SECOND_MS;
    }
    farm_find(farm, MATCHER(1))->is_mute = true;
    farm_run(farm, 9 * SECOND_MS);
    assert_int_equal(farm->submitted[DRIVER_START], 2);
    farm_run(farm, MINUTE_MS);
    assert_int_equal(farm->submitted[DRIVER_START], 3);
    assert_state(farm, MATCHER(0), "serving");
    assert_state(farm, MATCHER(1), "gone");
    farm_free(farm);
}

TEST(a_start_that_was_stored_but_never_made_is_repeated)
{
    struct farm *farm = farm_new("");
    farm_step(farm);
    farm_wish(farm, LAYER_MATCHERS, 2);
    farm_begin_step(farm);
    farm_kill_controller(farm, true);
    assert_int_equal(farm->submitted[DRIVER_START], 0);
    farm_wish(farm, LAYER_MATCHERS, 0);
    farm_run(farm, 12 * SECOND_MS);
    assert_state(farm, MATCHER(0), "serving");
    assert_int_equal(farm_matchers(farm).failures, 0);
    farm_free(farm);
}

TEST(a_local_drivers_old_children_are_replaced_at_once_under_other_names)
{
    struct farm *farm = farm_new("");
    farm->is_local = true;
    farm_size(farm, 3);
    farm_wish(farm, LAYER_MATCHERS, 0);
    farm_kill_controller(farm, true);
    farm_remove(farm, MATCHER(1));
    farm_find(farm, MATCHER(0))->is_by_hand = true;
    farm_find(farm, MATCHER(0))->duty = DUTY_DRAIN;
    farm_run(farm, 3 * SAMPLE_EVERY_MS);
    assert_state(farm, MATCHER(0), "gone");
    assert_non_null(farm_find(farm, MATCHER(1)));
    assert_non_null(farm_find(farm, MATCHER(2)));
    assert_int_equal(farm->submitted[DRIVER_STOP], 0);
    farm_free(farm);
}

static bool describes(const struct farm *farm, const char *part)
{
    json_t *description = scaler_describe(farm->scaler);
    char *text = json_dumps(description, JSON_COMPACT);
    bool has_part = strstr(text, part) != NULL;
    free(text);
    json_decref(description);
    return has_part;
}

TEST(pins_live_settings_start_up_times_and_recent_history_outlive_a_controller)
{
    struct farm *farm = farm_new("policy=model");
    farm->startup_ms = MINUTE_MS;
    farm_step(farm);
    for (int i = 0; i < 1000; i++) {
        scaler_note(farm->scaler, LAYER_MATCHERS, "a stream was widened");
    }
    json_t *history = scaler_describe_history(farm->scaler);
    assert_int_equal(json_array_size(history), 400);
    json_decref(history);
    assert_ok(farm_tune(farm, "max-nodes=4 quarantined=idle", NULL));
    assert_ok(scaler_pin(farm->scaler, LAYER_MATCHERS, 3, NULL));
    farm_run(farm, 2 * MINUTE_MS);

    farm_kill_controller(farm, true);
    farm_run(farm, 2 * MINUTE_MS);
    assert_int_equal(farm_matchers(farm).serving, 3);
    assert_true(describes(farm, "\"max-nodes\",\"value\":\"4\""));
    history = scaler_describe_history(farm->scaler);
    assert_int_equal(json_array_size(history), 40);
    json_decref(history);
    assert_ok(scaler_pin(farm->scaler, LAYER_MATCHERS, 2, NULL));
    farm_run(farm, 55 * SECOND_MS);
    assert_int_equal(farm_matchers(farm).quarantined, 1);

    scaler_reset_tuning(farm->scaler);
    assert_true(describes(farm, "\"max-nodes\",\"value\":\"10\""));
    farm_free(farm);
}

TEST(live_settings_that_do_not_fit_new_flags_are_dropped_with_a_warning)
{
    struct farm *farm = farm_new("policy=model");
    farm_step(farm);
    assert_ok(farm_tune(farm, "min-nodes=5", NULL));
    farm_kill_controller(farm, true);
    farm_set_flags(farm, "policy=model max-nodes=3");
    farm_run(farm, SECOND_MS);
    assert_int_equal(farm_told(farm, "are dropped: min-nodes is 5 but max-nodes is 3"), 1);
    assert_true(describes(farm, "\"min-nodes\",\"value\":\"1\""));
    farm_free(farm);
}

TEST(nodes_keep_their_types_by_name_when_the_list_of_types_changes)
{
    struct farm *farm = farm_new("node-types=small,large:price=4");
    farm_wish_second_type(farm, 1);
    farm_size(farm, 3);
    farm_wish(farm, LAYER_MATCHERS, 0);
    farm_kill_controller(farm, true);
    farm_set_flags(farm, "node-types=tiny:price=2,huge,large:price=4");
    farm_run(farm, MINUTE_MS);
    assert_true(describes(farm, "\"hour_cost\":6.0"));
    assert_int_equal(farm->submitted[DRIVER_START] + farm->submitted[DRIVER_STOP], 2);
    farm_free(farm);
}

TEST(the_cost_goes_on_across_a_takeover_and_never_falls_when_the_clock_jumps)
{
    struct farm *farm = farm_new("billing=1h");
    farm_size(farm, 2);
    uint32_t keeps = farm->keeps;
    farm_run(farm, 90 * MINUTE_MS);
    assert_int_equal(farm->keeps, keeps);
    farm_kill_controller(farm, true);
    farm->now.unix_ms += HOUR_MS; /* With no controller. */
    farm_run(farm, SECOND_MS);
    assert_float_equal(farm_matchers(farm).cost, 3, 1e-6);

    farm->now.unix_ms += 100 * HOUR_MS;
    farm_size(farm, 3);
    assert_float_equal(farm_matchers(farm).cost, 4, 1e-6);
    farm_kill_controller(farm, true);
    farm->now.unix_ms -= 1000 * HOUR_MS;
    farm_size(farm, 1);
    farm_run(farm, HOUR_MS);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 0);
    assert_float_equal(farm_matchers(farm).cost, 4, 1e-6);
    farm_free(farm);
}

TEST(a_later_or_damaged_record_is_refused_or_read_safely)
{
    struct farm *farm = farm_new("");
    farm_size(farm, 3);
    struct scaler_config config = {.tuning = &farm->tuning, .record = buffer_bytes(&farm->stored)};
    for (size_t bit = 0; bit < 8 * farm->stored.size; bit++) {
        struct scaler *scaler = NULL;
        struct error error = {0};
        farm->stored.data[bit / 8] ^= (uint8_t)(1U << bit % 8);
        if (scaler_new(&config, &scaler, &error) == STATUS_OK) {
            json_decref(scaler_describe(scaler));
            json_decref(scaler_describe_history(scaler));
        }
        assert_contains(error.message, bit < 8 ? "version" : scaler == NULL ? "damaged" : "");
        farm->stored.data[bit / 8] ^= (uint8_t)(1U << bit % 8);
        scaler_free(scaler);
    }
    farm_free(farm);
}

static void disturb(struct farm *farm, struct random *random, bool has_faults)
{
    if (random_below(random, 20) == 0) {
        farm_wish(farm, (enum layer)random_below(random, 2), 1 + (uint32_t)random_below(random, 7));
    }
    if (has_faults && random_below(random, 30) == 0) {
        farm->fails[random_below(random, 3)] = random_below(random, 3) == 0;
        farm->is_store_down = random_below(random, 5) == 0;
    }
    struct machine *machine = &farm->machines[random_below(random, farm->machine_count)];
    if (has_faults && !machine->is_by_hand && random_below(random, 50) == 0) {
        if (random_below(random, 4) == 0) {
            machine->duty = DUTY_DRAIN;
        } else {
            machine->answers_ms = farm->now.steady_ms + random_below(random, 30 * SECOND_MS);
            machine->is_mute = random_below(random, 2) == 0;
        }
    }
}

/* The controller may die after any part of any step. */
static void step_or_die(struct farm *farm, struct random *random)
{
    void (*const parts[])(struct farm *) = {farm_begin_step, farm_store, farm_answer};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i](farm);
        if (random_below(random, 60) == 0) {
            farm_kill_controller(farm, random_below(random, 2) == 0);
            return;
        }
    }
}

static void try_seed(uint64_t seed)
{
    struct random random = {seed};
    struct farm *farm =
        farm_new(seed % 2 == 0 ? "max-nodes=5 budget=6 startup=1s startup-timeout=9s"
                               : "max-nodes=5 budget=6 quarantine=off");
    bool has_faults = seed % 8 >= 4;
    farm->has_orders = seed % 4 >= 2;
    farm->startup_ms = SECOND_MS;
    farm->call_ms = random_below(&random, 4) * SAMPLE_EVERY_MS;

    /* A dead controller's slow start can land after its stop, and a StatefulSet makes a failed pod
     * anew. Either is a stray until a list succeeds. */
    farm->start_call_ms = seed % 16 >= 12 ? 2 * SECOND_MS : 0;
    bool has_strays = farm->start_call_ms > 0 || (has_faults && farm->has_orders);
    for (int step = 0; step < 600; step++) {
        disturb(farm, &random, has_faults);
        step_or_die(farm, &random);
        uint32_t matchers = farm_running(farm, LAYER_MATCHERS);
        uint32_t sequencers = farm_running(farm, LAYER_SEQUENCERS);
        if (!has_strays && (MAX(matchers, sequencers) > 4 || matchers + sequencers > 6)) {
            fail_msg("seed %d passes a limit at step %d", (int)seed, step);
        }
    }
    memset(farm->fails, 0, sizeof farm->fails);
    farm->is_store_down = false;
    farm_wish(farm, LAYER_MATCHERS, 3);
    farm_wish(farm, LAYER_SEQUENCERS, 1);
    farm_run(farm, 7 * MINUTE_MS);
    uint32_t bad_stops = farm->rough_stops + (farm->has_orders ? farm->unordered_stops : 0);
    if (farm->machine_count != 4 || farm_matchers(farm).serving != 3 ||
        farm_matchers(farm).running != 2 || (!has_faults && bad_stops > 0)) {
        fail_msg("seed %d leaves %zu nodes, after %u bad stops", (int)seed, farm->machine_count,
                 bad_stops);
    }
    farm_free(farm);
}

TEST(controllers_that_die_at_any_moment_leak_nothing_and_keep_the_limits)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        try_seed(seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listed_nodes_with_our_prefix_are_adopted_and_no_others),
        cmocka_unit_test(recorded_nodes_and_those_started_by_hand_have_a_grace_to_answer),
        cmocka_unit_test(a_start_that_was_stored_but_never_made_is_repeated),
        cmocka_unit_test(a_local_drivers_old_children_are_replaced_at_once_under_other_names),
        cmocka_unit_test(pins_live_settings_start_up_times_and_recent_history_outlive_a_controller),
        cmocka_unit_test(live_settings_that_do_not_fit_new_flags_are_dropped_with_a_warning),
        cmocka_unit_test(nodes_keep_their_types_by_name_when_the_list_of_types_changes),
        cmocka_unit_test(the_cost_goes_on_across_a_takeover_and_never_falls_when_the_clock_jumps),
        cmocka_unit_test(a_later_or_damaged_record_is_refused_or_read_safely),
        cmocka_unit_test(controllers_that_die_at_any_moment_leak_nothing_and_keep_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
