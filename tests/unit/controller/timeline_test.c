#include "controller/scaler/timeline.h"
#include "tests/unit/controller/farm.h"

static json_t *list_of(json_t *answer, const char *key)
{
    return json_object_get(answer, key);
}

static double figure_of(json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

TEST(a_point_has_the_mean_rate_and_the_longest_wait_of_its_second)
{
    struct farm *farm = farm_new("");
    struct findings *findings = &farm->findings[LAYER_MATCHERS];
    findings->service_rate = 700;
    for (int sample = 1; sample <= 5; sample++) {
        findings->arrival_rate = 100 * sample;
        findings->waiting_s = sample == 2 ? 3 : 1;
        farm_step(farm);
    }

    json_t *answer = scaler_describe_timeline(farm->scaler, 0);
    assert_int_equal(json_array_size(list_of(answer, "points")), 1);
    json_t *point = json_array_get(list_of(answer, "points"), 0);
    json_t *matchers = json_object_get(point, "matchers");
    assert_true(figure_of(point, "arrival_rate") == 300);
    assert_true(figure_of(matchers, "waiting_seconds") == 3);
    assert_true(figure_of(matchers, "working") == 1 && figure_of(matchers, "capacity") == 700);
    json_decref(answer);
    farm_free(farm);
}

TEST(it_is_bounded_and_can_be_followed)
{
    struct farm *farm = farm_new("max-nodes=5");
    farm_size(farm, 2);
    farm_run(farm, HOUR_MS);
    json_t *answer = scaler_describe_timeline(farm->scaler, 0);
    assert_int_equal(json_array_size(list_of(answer, "points")), TIMELINE_POINTS_MAX);
    assert_true(json_array_size(list_of(answer, "decisions")) > 0);
    uint64_t since_ms = (uint64_t)figure_of(answer, "next_since");
    json_decref(answer);

    assert_ok(farm_tune(farm, "max-nodes=4", NULL));
    farm_run(farm, 3 * SECOND_MS);
    answer = scaler_describe_timeline(farm->scaler, since_ms);
    assert_in_range(json_array_size(list_of(answer, "points")), 3, 4);
    assert_int_equal(json_array_size(list_of(answer, "decisions")), 1);
    json_decref(answer);
    farm_free(farm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_has_the_mean_rate_and_the_longest_wait_of_its_second),
        cmocka_unit_test(it_is_bounded_and_can_be_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
