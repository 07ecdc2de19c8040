/* The request subscriber-lag. */
#include <stdio.h>

#include "tests/unit/path/scene.h"

enum {
    NAMED = 250,
    LISTED = 100
};

static int64_t count_in(json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* In another order than that of their lags. */
static struct name name_of_turn(int turn)
{
    struct name name = {0};
    snprintf(name.text, sizeof name.text, "reader-%d", turn * 77 % NAMED);
    return name;
}

SCENE_TEST(only_those_that_lag_most_are_listed_and_the_rest_are_counted)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    scene_subscriber(scene, NOW, "v >= 0");
    for (int turn = 0; turn < NAMED; turn++) {
        scene_subscriber_at(scene, (struct subscriber_start){.name = name_of_turn(turn)},
                            (struct filter_change){ADDS("v >= 0")});
        scene_publish(scene, publisher, 1);
    }

    assert_ok(scene_request(scene, "subscriber-lag", WIRE__STORAGE__STORAGE_UNSET));

    json_t *listed = json_object_get(scene->answer, "subscribers");
    assert_int_equal(count_in(scene->answer, "named"), NAMED);
    assert_int_equal(count_in(scene->answer, "unnamed"), 1);
    assert_int_equal(json_array_size(listed), LISTED);
    for (int turn = 0; turn < LISTED; turn++) {
        json_t *row = json_array_get(listed, (size_t)turn);
        struct name name = name_of_turn(turn);
        assert_string_equal(json_string_value(json_object_get(row, "name")), name.text);
        assert_int_equal(count_in(row, "lag_events"), NAMED - turn);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_those_that_lag_most_are_listed_and_the_rest_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
