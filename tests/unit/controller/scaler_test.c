/* The whole scaler with the default policy, against a queue that its nodes serve. */
#include <stdio.h>

#include "controller/policies/policies.h"
#include "tests/unit/controller/farm.h"

#define NODE_RATE 1000.0
#define SAMPLE_S (SAMPLE_EVERY_MS / 1000.0)

static uint32_t working(const struct farm *farm)
{
    uint32_t count = 0;
    for (size_t i = 0; i < farm->machine_count; i++) {
        const struct machine *machine = &farm->machines[i];
        count += machine->layer == LAYER_MATCHERS && machine->duty == DUTY_SERVE &&
                 farm->now.steady_ms >= machine->ready_ms;
    }
    return count;
}

/* Returns the longest wait. */
static double run_load(struct farm *farm, double rate, uint64_t duration_ms)
{
    struct findings *findings = &farm->findings[LAYER_MATCHERS];
    double longest_s = 0;
    for (uint64_t run_ms = 0; run_ms < duration_ms; run_ms += SAMPLE_EVERY_MS) {
        double capacity = working(farm) * NODE_RATE;
        findings->arrival_rate = rate;
        findings->service_rate = NODE_RATE;
        findings->served_rate = MIN(capacity, rate + findings->backlog / SAMPLE_S);
        findings->backlog = MAX(findings->backlog + (rate - capacity) * SAMPLE_S, 0);
        findings->utilisation = findings->served_rate / capacity;
        findings->waiting_s = findings->backlog / capacity;
        findings->is_overloaded = findings->waiting_s > 1;
        longest_s = MAX(longest_s, findings->waiting_s);
        farm_step(farm);
    }
    return longest_s;
}

static struct farm *settled_at_four(void)
{
    struct farm *farm = farm_new("policy=model max-nodes=20");
    run_load(farm, 3300, 10 * MINUTE_MS);
    assert_int_equal(farm_matchers(farm).serving, 4);
    assert_int_equal(farm_matchers(farm).running, 3);
    return farm;
}

TEST(a_node_alone_with_no_load_says_and_stores_nothing)
{
    struct farm *farm = farm_new("policy=model");
    farm_run(farm, HOUR_MS);
    assert_int_equal(farm->keeps + farm->log.size + farm->submitted[DRIVER_START], 0);
    farm_free(farm);
}

TEST(with_no_load_for_an_hour_it_settles_and_stays)
{
    struct farm *farm = settled_at_four();
    run_load(farm, 0, 2 * MINUTE_MS);
    assert_int_equal(farm_running(farm, LAYER_MATCHERS), 0);
    size_t said_and_stored = farm->log.size + farm->keeps;
    run_load(farm, 0, HOUR_MS);
    assert_int_equal(farm->log.size + farm->keeps, said_and_stored);
    farm_free(farm);
}

TEST(when_samples_vanish_for_five_minutes_the_size_holds_with_a_warning)
{
    struct farm *farm = settled_at_four();
    uint64_t shrinks = farm_matchers(farm).shrinks;
    farm->findings[LAYER_MATCHERS] =
        (struct findings){.service_rate = NODE_RATE, .silent_nodes = 4};
    farm_run(farm, 5 * MINUTE_MS);
    assert_int_equal(farm_told(farm, "warning: samples from 4 nodes have been missing"), 3);
    assert_int_equal(farm_matchers(farm).shrinks, shrinks);

    farm->findings[LAYER_MATCHERS].silent_nodes = 0;
    assert_true(run_load(farm, 3300, MINUTE_MS) == 0);
    farm_free(farm);
}

TEST(three_overloaded_nodes_and_a_silent_one_scale_up)
{
    struct farm *farm = settled_at_four();
    farm->findings[LAYER_MATCHERS].silent_nodes = 1;
    run_load(farm, 6000, 3 * SECOND_MS);
    assert_true(farm_running(farm, LAYER_MATCHERS) >= 6);
    farm_free(farm);
}

TEST(a_new_node_that_is_busy_loading_causes_no_second_scale_up)
{
    struct farm *farm = settled_at_four();
    uint64_t starts = farm_matchers(farm).starts;
    farm->startup_ms = farm->loading_ms = 2 * MINUTE_MS;
    run_load(farm, 3850, 30 * SECOND_MS);
    assert_int_equal(farm_matchers(farm).starting, 1);
    for (size_t i = 0; i < farm->machine_count; i++) {
        farm->machines[i].load = 1;
    }
    run_load(farm, 3850, 3 * MINUTE_MS);
    assert_int_equal(farm_matchers(farm).starts, starts + 1);
    farm_free(farm);
}

TEST(with_a_slow_start_up_capacity_is_there_for_the_later_spikes)
{
    struct farm *farm = farm_new("policy=model max-nodes=20");
    farm->startup_ms = 2 * MINUTE_MS;
    for (int spike = 0; spike < 8; spike++) {
        run_load(farm, 700, 270 * SECOND_MS);
        double longest_s = run_load(farm, 5000, 30 * SECOND_MS);
        if (spike == 0) {
            assert_true(longest_s > 10);
        } else if (spike >= 2) {
            assert_true(longest_s < 1);
        }
    }
    farm_free(farm);
}

TEST(every_policy_runs_within_the_limits_and_its_settings_can_be_described)
{
    for (size_t i = 0; policies[i] != NULL; i++) {
        char settings[128];
        snprintf(settings, sizeof settings, "policy=%s min-nodes=2 max-nodes=6 budget=5",
                 policies[i]->name);
        struct farm *farm = farm_new(settings);
        for (int round = 0; round < 120; round++) {
            run_load(farm, round % 40 < 10 ? 9000 : 100, 5 * SECOND_MS);
            assert_in_range(farm_running(farm, LAYER_MATCHERS), 1, 4);
        }
        json_decref(scaler_describe(farm->scaler));

        /* A general setting of the same name would hide it from a live change. */
        for (const struct parameter *row = policies[i]->parameters; row->name != NULL; row++) {
            assert_null(parameter_find(tuning_parameters, row->name));
        }
        farm_free(farm);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_alone_with_no_load_says_and_stores_nothing),
        cmocka_unit_test(with_no_load_for_an_hour_it_settles_and_stays),
        cmocka_unit_test(when_samples_vanish_for_five_minutes_the_size_holds_with_a_warning),
        cmocka_unit_test(three_overloaded_nodes_and_a_silent_one_scale_up),
        cmocka_unit_test(a_new_node_that_is_busy_loading_causes_no_second_scale_up),
        cmocka_unit_test(with_a_slow_start_up_capacity_is_there_for_the_later_spikes),
        cmocka_unit_test(every_policy_runs_within_the_limits_and_its_settings_can_be_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
