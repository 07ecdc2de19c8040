#include <math.h>
#include <stdlib.h>

#include "controller/policies/policies.h"
#include "proto/base/random.h"
#include "tests/unit/testing.h"

#define STEP_S (SAMPLE_EVERY_MS / 1000.0)

/* One queue, whose nodes do at once what the policy asks, but for their start-up time. */
struct layer_model {
    struct node_type type;
    double node_rate;
    double loading_s; /* Added to the start-up time that the policy is told. */
    bool is_untimed;
    bool is_bursty; /* A sample's events are counted with the next, half of the time. */
    uint32_t silent_nodes;

    void *memory;
    struct random random;
    double now_s;
    double uncounted;
    double backlog;
    double ready_at_s[NODES_MAX];
    uint32_t size;

    uint32_t changes; /* These three are of the last play. */
    uint32_t largest;
    double longest_wait_s;
};

static struct layer_model layer_of(uint32_t size, double node_rate, double startup_s)
{
    return (struct layer_model){.type = {.speed = 1, .startup_s = startup_s},
                                .node_rate = node_rate,
                                .memory = calloc(1, policies[0]->memory_bytes),
                                .size = size};
}

static struct situation advance(struct layer_model *layer, double rate)
{
    uint32_t serving = 0;
    while (serving < layer->size && layer->ready_at_s[serving] <= layer->now_s) {
        serving++;
    }
    layer->now_s += STEP_S;
    layer->uncounted += rate * STEP_S;
    bool is_put_off = layer->is_bursty && layer->uncounted < 1.5 * rate * STEP_S &&
                      random_below(&layer->random, 2) == 0;
    double arrived = is_put_off ? 0 : floor(layer->uncounted);
    layer->uncounted -= arrived;
    double capacity = serving * layer->node_rate;
    layer->backlog = fmax(0, layer->backlog + arrived - capacity * STEP_S);
    layer->longest_wait_s = fmax(layer->longest_wait_s, layer->backlog / capacity);
    return (struct situation){.now_s = layer->now_s,
                              .interval_s = STEP_S,
                              .findings = {.arrival_rate = arrived / STEP_S,
                                           .service_rate = layer->is_untimed ? 0 : layer->node_rate,
                                           .utilisation = serving < layer->size ? 1 : 0.5,
                                           .backlog = layer->backlog,
                                           .silent_nodes = layer->silent_nodes},
                              .serving = serving,
                              .starting = layer->size - serving,
                              .counts = {layer->size},
                              .types = &layer->type,
                              .type_count = 1,
                              .nodes_min = 1,
                              .nodes_max = 100};
}

static void play(struct layer_model *layer, double rate, double seconds)
{
    layer->changes = layer->largest = 0;
    layer->longest_wait_s = 0;
    for (long step = lround(seconds / STEP_S); step > 0; step--) {
        struct situation situation = advance(layer, rate);
        struct plan plan = {.counts = {layer->size}};
        policies[0]->decide(NULL, layer->memory, &situation, &plan);
        layer->changes += plan.counts[0] != layer->size;
        for (uint32_t i = layer->size; i < plan.counts[0]; i++) {
            layer->ready_at_s[i] = layer->now_s + layer->type.startup_s + layer->loading_s;
        }
        layer->size = plan.counts[0];
        layer->largest = MAX(layer->largest, layer->size);
    }
}

TEST(it_is_the_default)
{
    assert_string_equal(policies[0]->name, "model");
}

TEST(a_steady_load_gets_a_steady_size_at_any_rate_and_start_up_time)
{
    const double node_rates[] = {0.2, 10, 1000, 5e6};
    const double startups_s[] = {0.1, 2, 10, 300};
    for (size_t i = 0; i < COUNT_OF(node_rates) * COUNT_OF(startups_s); i++) {
        double node_rate = node_rates[i % COUNT_OF(node_rates)];
        struct layer_model layer = layer_of(1, node_rate, startups_s[i / COUNT_OF(node_rates)]);
        play(&layer, 5.2 * node_rate, 3600);
        play(&layer, 5.2 * node_rate, 1800);
        assert_int_equal(layer.size, 6);
        assert_int_equal(layer.changes, 0);
        free(layer.memory);
    }
}

TEST(samples_of_nothing_and_of_double_are_no_jumps)
{
    struct layer_model layer = layer_of(4, 1000, 0.3);
    layer.is_bursty = true;
    play(&layer, 3200, 60);
    play(&layer, 3200, 600);
    assert_int_equal(layer.size, 4);
    assert_int_equal(layer.changes, 0);
    free(layer.memory);
}

TEST(four_times_the_load_has_its_nodes_asked_for_in_a_second)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct layer_model layer = layer_of(2, 1000, 0.3);
        layer.is_bursty = seed > 0;
        layer.random.state = seed;
        play(&layer, 1500, 30);
        play(&layer, 6000, 1.2);
        assert_in_range(layer.size, 6, 10);
        play(&layer, 6000, 60);
        assert_in_range(layer.size, 7, 8);
        free(layer.memory);
    }
}

TEST(a_node_that_is_slow_to_load_causes_no_second_scale_up)
{
    struct layer_model layer = layer_of(2, 1000, 0.5);
    layer.loading_s = 30;
    play(&layer, 1500, 30);
    play(&layer, 4000, 2);
    uint32_t asked = layer.size;
    play(&layer, 4000, 28);
    assert_in_range(asked, 5, 6);
    assert_int_equal(layer.largest, asked);
    free(layer.memory);
}

TEST(spikes_that_recur_find_their_nodes_waiting)
{
    const double widths_s[] = {5, 30, 100};
    for (size_t i = 0; i < COUNT_OF(widths_s); i++) {
        struct layer_model layer = layer_of(3, 1000, 120);
        for (int spike = 0; spike < 8; spike++) {
            play(&layer, 2000, 300 - widths_s[i]);
            play(&layer, 10000, widths_s[i]);
            assert_true(spike < 2 || layer.longest_wait_s == 0);
        }
        play(&layer, 2000, 600);
        assert_int_equal(layer.size, 3);
        free(layer.memory);
    }
}

TEST(a_ramp_is_met_ahead_of_time)
{
    struct layer_model layer = layer_of(3, 1000, 60);
    for (int second = 0; second < 900; second++) {
        play(&layer, 2000 + 30 * second, 1);
        assert_true(second < 400 || layer.longest_wait_s == 0);
    }
    assert_in_range(layer.size, 31, 36);
    free(layer.memory);
}

TEST(it_shrinks_only_after_the_hold)
{
    struct layer_model layer = layer_of(9, 1000, 1);
    play(&layer, 8000, 60);
    play(&layer, 1500, 14);
    assert_int_equal(layer.size, 9);
    play(&layer, 1500, 4);
    assert_int_equal(layer.size, 2);
    play(&layer, 0, 3600);
    assert_int_equal(layer.size, 1);
    assert_int_equal(layer.changes, 1);
    free(layer.memory);
}

TEST(with_nothing_timed_it_keeps_its_size_unless_no_events_come)
{
    struct layer_model layer = layer_of(3, 1000, 1);
    layer.is_untimed = true;
    play(&layer, 9000, 60);
    assert_int_equal(layer.changes, 0);
    play(&layer, 0, 300);
    assert_int_equal(layer.size, 1);
    free(layer.memory);
}

TEST(silence_stops_it_shrinking_but_not_growing)
{
    struct layer_model layer = layer_of(4, 1000, 1);
    play(&layer, 3500, 60);
    layer.silent_nodes = 1;
    play(&layer, 0, 300);
    assert_int_equal(layer.changes, 0);
    play(&layer, 8000, 2);
    assert_true(layer.size >= 9);
    free(layer.memory);
}

TEST(a_size_that_was_refused_is_not_asked_for_once_the_load_has_gone)
{
    struct layer_model layer = layer_of(3, 1000, 1);
    for (double end_s = 20; layer.now_s < end_s + 2;) {
        struct situation situation = advance(&layer, layer.now_s < end_s ? 3000 : 0);
        policies[0]->decide(NULL, layer.memory, &situation, &(struct plan){.counts = {3}});
    }
    play(&layer, 0, 10);
    assert_int_equal(layer.largest, 3);
    free(layer.memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_default),
        cmocka_unit_test(a_steady_load_gets_a_steady_size_at_any_rate_and_start_up_time),
        cmocka_unit_test(samples_of_nothing_and_of_double_are_no_jumps),
        cmocka_unit_test(four_times_the_load_has_its_nodes_asked_for_in_a_second),
        cmocka_unit_test(a_node_that_is_slow_to_load_causes_no_second_scale_up),
        cmocka_unit_test(spikes_that_recur_find_their_nodes_waiting),
        cmocka_unit_test(a_ramp_is_met_ahead_of_time),
        cmocka_unit_test(it_shrinks_only_after_the_hold),
        cmocka_unit_test(with_nothing_timed_it_keeps_its_size_unless_no_events_come),
        cmocka_unit_test(silence_stops_it_shrinking_but_not_growing),
        cmocka_unit_test(a_size_that_was_refused_is_not_asked_for_once_the_load_has_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
