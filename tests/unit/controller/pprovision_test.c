#include "tests/unit/controller/farm.h"

static uint32_t wanted_after(struct farm *farm, uint32_t wish)
{
    farm_wish(farm, LAYER_MATCHERS, wish);
    farm_run(farm, SECOND_MS);
    return farm_matchers(farm).wanted;
}

TEST(the_limits_count_nodes_started_by_hand)
{
    struct farm *farm = farm_new("min-nodes=3 max-nodes=5");
    farm_add(farm, LAYER_MATCHERS, "mine", true);
    farm_add(farm, LAYER_MATCHERS, "leaving", true)->duty = DUTY_DRAIN;
    assert_int_equal(wanted_after(farm, 1), 3);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 1);
    assert_int_equal(farm_running(farm, LAYER_SEQUENCERS), 2);
    assert_int_equal(wanted_after(farm, 50), 5);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 3);
    farm_free(farm);
}

TEST(nodes_started_by_hand_are_never_retired)
{
    struct farm *farm = farm_new("max-nodes=2");
    farm_add(farm, LAYER_MATCHERS, MATCHER(0), true);
    farm_add(farm, LAYER_MATCHERS, "mine", true);
    assert_int_equal(wanted_after(farm, 1), 3);
    farm_run(farm, MINUTE_MS);
    assert_int_equal(farm->submitted[DRIVER_STOP] + farm->submitted[DRIVER_START], 0);
    farm_free(farm);
}

TEST(a_refused_wish_is_logged_once)
{
    struct farm *farm = farm_new("max-nodes=3");
    farm_size(farm, 3);
    for (uint32_t round = 0; round < 60; round++) {
        assert_int_equal(wanted_after(farm, 3 + round % 3), 3);
    }
    assert_int_equal(farm_told(farm, "held at 3 by max-nodes"), 1);
    farm_free(farm);
}

TEST(the_layers_share_the_budget_and_growth_takes_nothing_from_the_other)
{
    struct farm *farm = farm_new("price=0.1 budget=0.3");
    farm_wish(farm, LAYER_SEQUENCERS, 3);
    farm_run(farm, SECOND_MS);
    assert_int_equal(wanted_after(farm, 9), 2);
    assert_int_equal(farm_running(farm, LAYER_SEQUENCERS), 2);
    assert_int_equal(farm_told(farm, "by the budget"), 1);
    farm_free(farm);
}

TEST(a_lower_budget_takes_from_the_larger_layer_without_waiting_for_quarantine)
{
    struct farm *farm = farm_new("billing=1h");
    farm_wish(farm, LAYER_SEQUENCERS, 3);
    farm_size(farm, 7);
    farm_kill_controller(farm, true);
    farm_set_flags(farm, "billing=1h budget=4");
    farm_run(farm, 5 * SECOND_MS);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 2);
    assert_int_equal(farm_running(farm, LAYER_SEQUENCERS), 2);
    farm_free(farm);
}

TEST(growth_stops_at_the_useful_nodes_which_force_no_shrink)
{
    struct farm *farm = farm_new("");
    farm->findings[LAYER_MATCHERS].useful_nodes = 4;
    assert_int_equal(wanted_after(farm, 8), 4);
    farm->findings[LAYER_MATCHERS].useful_nodes = 2;
    assert_int_equal(wanted_after(farm, 8), 4);
    farm->findings[LAYER_MATCHERS].useful_nodes = 0;
    assert_int_equal(wanted_after(farm, 6), 6);
    farm_free(farm);
}

TEST(missing_samples_allow_growth_but_no_shrink_and_no_release)
{
    struct farm *farm = farm_new("");
    farm_size(farm, 4);
    assert_int_equal(wanted_after(farm, 3), 3);
    farm->findings[LAYER_MATCHERS].silent_nodes = 1;
    assert_int_equal(wanted_after(farm, 1), 3);
    farm_run(farm, MINUTE_MS);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 3);
    assert_int_equal(wanted_after(farm, 6), 6);
    farm_free(farm);
}

TEST(a_pin_overrules_the_policy_until_it_is_lifted)
{
    struct farm *farm = farm_new("");
    farm->findings[LAYER_MATCHERS] = (struct findings){.useful_nodes = 2, .silent_nodes = 1};
    farm_step(farm);
    assert_ok(scaler_pin(farm->scaler, LAYER_MATCHERS, 5, NULL));
    assert_false(scaler_is_kept(farm->scaler));
    assert_int_equal(wanted_after(farm, 1), 5);
    assert_true(scaler_is_kept(farm->scaler));
    assert_ok(scaler_pin(farm->scaler, LAYER_MATCHERS, 3, NULL));
    assert_int_equal(wanted_after(farm, 9), 3);

    farm->findings[LAYER_MATCHERS] = (struct findings){0};
    assert_ok(scaler_pin(farm->scaler, LAYER_MATCHERS, 0, NULL));
    assert_int_equal(wanted_after(farm, 2), 2);
    farm_free(farm);
}

TEST(a_pin_that_cannot_be_kept_is_refused_with_the_reason)
{
    struct farm *farm = farm_new("min-nodes=2 max-nodes=8 budget=4");
    farm_add(farm, LAYER_MATCHERS, "b", true);
    farm_add(farm, LAYER_MATCHERS, "c", true);
    farm_run(farm, SECOND_MS);
    const struct {
        enum layer layer;
        uint32_t nodes;
        const char *cause;
    } cases[] = {{LAYER_SEQUENCERS, 1, "min-nodes"},
                 {LAYER_MATCHERS, 9, "max-nodes"},
                 {LAYER_MATCHERS, 7, "budget"},
                 {LAYER_MATCHERS, 2, "by hand"}};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(scaler_pin(farm->scaler, cases[i].layer, cases[i].nodes, &error),
                         STATUS_INVALID);
        assert_contains(error.message, cases[i].cause);
    }
    assert_ok(scaler_pin(farm->scaler, LAYER_MATCHERS, 6, NULL));
    assert_int_equal(farm_tune(farm, "max-nodes=5", &error), STATUS_INVALID);
    assert_contains(error.message, "a pin of 6 matchers");
    farm_free(farm);
}

TEST(with_no_driver_nothing_is_decided)
{
    struct farm *farm = farm_new("min-nodes=3");
    farm->has_no_driver = true;
    assert_int_equal(wanted_after(farm, 5), 1);
    assert_int_equal(farm->keeps + farm->log.size, 0);
    struct error error;
    assert_int_equal(scaler_pin(farm->scaler, LAYER_MATCHERS, 3, &error), STATUS_INVALID);
    assert_contains(error.message, "--driver");
    farm_free(farm);
}

TEST(the_history_has_each_decision_with_its_inputs_and_each_action)
{
    struct farm *farm = farm_new("");
    farm->findings[LAYER_MATCHERS] = (struct findings){.arrival_rate = 900, .waiting_s = 1.5};
    farm_size(farm, 2);
    farm_wish(farm, LAYER_MATCHERS, 1);
    farm_run(farm, MINUTE_MS);

    json_t *history = scaler_describe_history(farm->scaler);
    json_t *first =
        json_pack("{ss ss ss si si ss ss s{sf sf sf sf sf}}", "time", "2027-01-15T08:00:00.400Z",
                  "layer", "matchers", "action", "scale", "from", 1, "to", 2, "node", "", "reason",
                  "the test says so", "inputs", "arrival_rate", 900.0, "service_rate", 0.0,
                  "utilisation", 0.0, "backlog", 0.0, "waiting_seconds", 1.5);
    assert_true(json_equal(json_array_get(history, 0), first));
    const char *const actions[] = {"scale",      "start", "serving", "scale",
                                   "quarantine", "drain", "stop"};
    assert_int_equal(json_array_size(history), COUNT_OF(actions));
    assert_int_equal(farm_told(farm, "\n"), COUNT_OF(actions));
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const json_t *action = json_object_get(json_array_get(history, i), "action");
        assert_string_equal(json_string_value(action), actions[i]);
    }
    json_decref(first);
    json_decref(history);
    farm_free(farm);
}

TEST(the_description_is_json_whatever_the_figures_and_texts)
{
    struct farm *farm = farm_new("policy=hpa price=0.5 min-nodes=2");
    farm->findings[LAYER_MATCHERS] =
        (struct findings){.all_backlog = 1e308 * 10, .is_overloaded = 1};
    farm_run(farm, SECOND_MS);
    scaler_note(farm->scaler, LAYER_MATCHERS, "a\xc3\nb");
    assert_int_equal(farm_told(farm, "matchers: note: a? b\n"), 1);

    json_t *both =
        json_pack("[oo]", scaler_describe(farm->scaler), scaler_describe_history(farm->scaler));
    char *text = json_dumps(both, JSON_COMPACT);
    assert_contains(text, "\"driver\":\"fake\",\"policy\":\"hpa\"");
    assert_contains(text, "\"hour_cost\":1.0");
    assert_contains(text, "{\"name\":\"max-nodes\",\"value\":\"10\",\"help\":");
    assert_contains(text, farm->tuning.policy->parameters[0].help);
    assert_contains(text, "\"size\":2,\"wanted\":2,\"pinned\":false,\"serving\":1,\"starting\":1");
    assert_contains(text, "\"backlog\":null,\"waiting_seconds\":0.0,\"finding\":\"overloaded\"");
    free(text);
    json_decref(both);
    farm_free(farm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limits_count_nodes_started_by_hand),
        cmocka_unit_test(nodes_started_by_hand_are_never_retired),
        cmocka_unit_test(a_refused_wish_is_logged_once),
        cmocka_unit_test(the_layers_share_the_budget_and_growth_takes_nothing_from_the_other),
        cmocka_unit_test(a_lower_budget_takes_from_the_larger_layer_without_waiting_for_quarantine),
        cmocka_unit_test(growth_stops_at_the_useful_nodes_which_force_no_shrink),
        cmocka_unit_test(missing_samples_allow_growth_but_no_shrink_and_no_release),
        cmocka_unit_test(a_pin_overrules_the_policy_until_it_is_lifted),
        cmocka_unit_test(a_pin_that_cannot_be_kept_is_refused_with_the_reason),
        cmocka_unit_test(with_no_driver_nothing_is_decided),
        cmocka_unit_test(the_history_has_each_decision_with_its_inputs_and_each_action),
        cmocka_unit_test(the_description_is_json_whatever_the_figures_and_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
