#include <stdio.h>

#include "controller/policies/policies.h"
#include "tests/unit/controller/farm.h"

static enum status finish(struct tuning *tuning, const char *first, const char *second,
                          struct error *error)
{
    parameters_reset(tuning_parameters, tuning);
    const char *const pairs[] = {first, second};
    for (size_t i = 0; i < COUNT_OF(pairs) && pairs[i] != NULL; i++) {
        if (parameters_assign(tuning_parameters, pairs[i], tuning, error) != STATUS_OK) {
            return STATUS_INVALID;
        }
    }
    return tuning_finish(tuning, 4, error);
}

TEST(with_no_settings_there_is_the_first_policy_and_one_type)
{
    struct tuning tuning;
    assert_ok(finish(&tuning, NULL, NULL, NULL));
    assert_ptr_equal(tuning.policy, policies[0]);
    assert_contains(parameter_find(tuning_parameters, "policy")->help, policies[0]->name);
    assert_int_equal(tuning.nodes_max, 4);
    assert_int_equal(tuning.type_count, 1);
    assert_true(tuning.types[0].hour_price == 1 && tuning.types[0].billing_s == 1);
}

TEST(a_max_nodes_that_was_not_given_follows_min_nodes)
{
    struct tuning tuning;
    assert_ok(finish(&tuning, "min-nodes=6", NULL, NULL));
    assert_int_equal(tuning.nodes_max, 6);
    assert_ok(tuning_change(&tuning, &(const char *){"MIN_NODES=2"}, 1, NULL));
    assert_int_equal(tuning.nodes_max, 4);
}

TEST(a_type_takes_what_it_leaves_out_from_the_general_settings)
{
    struct tuning tuning;
    assert_ok(finish(&tuning, "node-types=t3.small:speed=2:watts=40,large:speed=8:billing=1h",
                     "price=0.5", NULL));
    assert_int_equal(tuning.type_count, 2);
    const struct node_type *types = tuning.types;
    assert_string_equal(types[0].name, "t3.small");
    assert_true(types[0].speed == 1 && types[0].watts == 40 && types[0].billing_s == 1);
    assert_true(types[1].speed == 4 && types[1].hour_price == 0.5 && types[1].billing_s == 3600);
}

TEST(settings_that_are_wrong_or_contradict_each_other_are_refused_with_the_cause)
{
    const char *const cases[][3] = {
        {"min-nodes=5", "max-nodes=3", "min-nodes is 5 but max-nodes is 3"},
        {"budget=1", "price=2", "budget is 1 an hour"},
        {"startup=10m", NULL, "raise startup-timeout"},
        {"billing=0", NULL, "billing: '0' is out of range"},
        {"surplus=random", NULL, "cost-aware|load-aware"},
        {"policy=best", NULL, "use one of model"},
        {"policy=hpa", "policy-settings=nonsense=1", "policy hpa: 'nonsense' is not a setting"},
        {"policy-settings=fast", NULL, "NAME=VALUE"},
        {"node-prefix=-x", NULL, "node-prefix"},
        {"node-prefix=a;b", NULL, "node-prefix"},
        {"node-prefix=", NULL, "node-prefix"},
        {"node-types=a,a", NULL, "'a' is named twice"},
        {"node-types=a,", NULL, "not a type's name"},
        {"node-types=price=2", NULL, "not a type's name"},
        {"node-types=a:cost=2", NULL, "node-types: a: 'cost' is not a setting; use one of speed"},
        {"node-types=a:speed=0", NULL, "out of range"},
        {"node-types=a,b,c,d,e,f,g,h,i", NULL, "8 types"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct tuning tuning;
        struct error error;
        assert_int_equal(finish(&tuning, cases[i][0], cases[i][1], &error), STATUS_INVALID);
        assert_contains(error.message, cases[i][2]);
    }
}

static void assert_setting(const struct farm *farm, const char *name, const char *value)
{
    char part[128];
    snprintf(part, sizeof part, "{\"name\":\"%s\",\"value\":\"%s\"", name, value);
    json_t *description = scaler_describe(farm->scaler);
    char *text = json_dumps(description, JSON_COMPACT);
    assert_contains(text, part);
    free(text);
    json_decref(description);
}

TEST(live_changes_are_taken_together_or_not_at_all)
{
    struct farm *farm = farm_new("policy=model max-nodes=3");
    farm_step(farm);
    struct error error;
    const char *const refused[][2] = {{"price=7 min-nodes=5", "max-nodes is 3"},
                                      {"price=7 speed=2", "min-nodes, max-nodes"},
                                      {"price=7 price", "NAME=VALUE"},
                                      {"price=7 node-prefix=x", "while running"},
                                      {"price=7 min-nodes=3 budget=10", "budget is 10"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(farm_tune(farm, refused[i][0], &error), STATUS_INVALID);
        assert_contains(error.message, refused[i][1]);
    }
    assert_setting(farm, "price", "1");
    assert_int_equal(farm->keeps, 0);

    assert_ok(farm_tune(farm, "min-nodes=5 max-nodes=6", NULL));
    farm_step(farm);
    assert_int_equal(farm_matchers(farm).wanted, 5);
    farm_free(farm);
}

TEST(a_change_of_policy_ends_the_last_ones_settings_and_keeps_the_general_ones)
{
    struct farm *farm = farm_new("policy=hpa policy-settings=target=0.5");
    farm_step(farm);
    assert_ok(farm_tune(farm, "tolerance=0.25 max-nodes=7", NULL));
    assert_ok(farm_tune(farm, "policy=HPA", NULL));
    assert_setting(farm, "target", "0.5");
    assert_setting(farm, "tolerance", "0.25");

    assert_ok(farm_tune(farm, "policy=model", NULL));
    assert_setting(farm, "policy-settings", "");
    assert_setting(farm, "max-nodes", "7");
    assert_ok(farm_tune(farm, "target=0.4 policy=hpa", NULL));
    assert_setting(farm, "target", "0.4");
    assert_setting(farm, "tolerance", "0.1");
    farm_free(farm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_settings_there_is_the_first_policy_and_one_type),
        cmocka_unit_test(a_max_nodes_that_was_not_given_follows_min_nodes),
        cmocka_unit_test(a_type_takes_what_it_leaves_out_from_the_general_settings),
        cmocka_unit_test(
            settings_that_are_wrong_or_contradict_each_other_are_refused_with_the_cause),
        cmocka_unit_test(live_changes_are_taken_together_or_not_at_all),
        cmocka_unit_test(a_change_of_policy_ends_the_last_ones_settings_and_keeps_the_general_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
