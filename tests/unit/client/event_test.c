/* The calls that need no server. */
#include <seula.h>

#include "tests/unit/testing.h"

static void assert_json(seula_event *event, const char *expected)
{
    const char *json;
    assert_ok(seula_event_to_json(event, &json, NULL, NULL));
    assert_string_equal(json, expected);
}

TEST(a_setter_replaces_and_a_getter_checks_the_type)
{
    seula_event *event;
    seula_error *error;
    assert_ok(seula_event_new(&event));
    assert_ok(seula_error_new(&error));
    assert_ok(seula_event_set_int(event, "mag", 4, error));
    assert_ok(seula_event_set_bool(event, "felt", true, error));
    double real = 0;
    assert_ok(seula_event_get_double(event, "mag", &real, error));
    assert_true(real == 4);

    assert_ok(seula_event_set_double(event, "mag", 4.5, error));

    int64_t integer;
    assert_json(event, "{\"felt\":true,\"mag\":4.5}");
    assert_int_equal(seula_event_get_int(event, "mag", &integer, error), SEULA_INVALID);
    assert_int_equal(seula_event_get_int(event, "felt", &integer, error), SEULA_INVALID);
    assert_int_equal(seula_event_get_int(event, "depth", &integer, error), SEULA_NOT_FOUND);
    assert_contains(seula_error_message(error), "'depth'");
    assert_int_equal(seula_event_set_string(event, "place", "\xe4", 1, error), SEULA_INVALID);
    assert_json(event, "{\"felt\":true,\"mag\":4.5}");
    seula_error_free(error);
    seula_event_free(event);
}

TEST(an_argument_may_point_into_the_event_itself)
{
    seula_event *event;
    assert_ok(seula_event_new(&event));
    assert_ok(seula_event_set_string(event, "a", "{\"inner\": 1}", 12, NULL));
    const char *text = NULL;
    size_t size = 0;
    for (char name[] = "b"; name[0] <= 'z'; name[0]++) {
        assert_ok(seula_event_get_string(event, "a", &text, &size, NULL));
        assert_ok(seula_event_set_string(event, name, text, size, NULL));
    }
    const void *names = NULL;
    const void *body = NULL;
    size_t names_size = 0;
    assert_ok(seula_event_to_wire(event, &names, &names_size, &body, &size, NULL));
    assert_ok(seula_event_from_wire(event, names, names_size, body, size, NULL));

    assert_ok(seula_event_get_string(event, "z", &text, &size, NULL));
    assert_ok(seula_event_from_json(event, text, size, NULL));
    assert_json(event, "{\"inner\":1}");
    seula_event_free(event);
}

TEST(bad_json_leaves_an_empty_event_and_bad_wire_bytes_leave_it_alone)
{
    seula_event *event;
    assert_ok(seula_event_new(&event));
    assert_ok(seula_event_set_int(event, "a", 1, NULL));
    assert_int_equal(seula_event_from_wire(event, NULL, 0, "\x02\x00\x07\x01", 4, NULL),
                     SEULA_INVALID);
    assert_json(event, "{\"a\":1}");
    assert_int_equal(seula_event_from_json(event, "{\"b\": 1, ", 9, NULL), SEULA_INVALID);
    assert_json(event, "{}");
    seula_event_free(event);
}

TEST(an_event_from_the_wire_outlasts_a_refusal_and_can_be_changed)
{
    seula_event *event;
    assert_ok(seula_event_new(&event));
    assert_ok(seula_event_from_wire(event, "\x01k", 2, "\x04\x02\x00\x06\x01vpp", 8, NULL));
    assert_int_equal(seula_event_from_wire(event, "\x01x", 2, "\x02\x00\x07\x01", 4, NULL),
                     SEULA_INVALID);
    assert_json(event, "{\"k\":\"v\"}");

    size_t size = 0;
    const char *payload = seula_event_payload(event, &size);
    assert_ok(seula_event_set_string(event, "copy", payload, size, NULL));

    assert_json(event, "{\"k\":\"v\",\"copy\":\"pp\"}");
    assert_memory_equal(seula_event_payload(event, &size), "pp", 2);
    assert_int_equal(size, 2);
    seula_event_free(event);
}

TEST(options_are_checked_when_they_are_set)
{
    seula_options *options;
    seula_error *error;
    assert_ok(seula_options_new(&options));
    assert_ok(seula_error_new(&error));
    assert_int_equal(seula_options_set(options, "form", "start", error), SEULA_INVALID);
    assert_contains(seula_error_message(error), "from");
    assert_int_equal(seula_options_set(options, "from", "-1", error), SEULA_INVALID);
    assert_contains(seula_error_message(error), "now, start, a position");
    assert_int_equal(seula_options_set(options, "storage", "tape", NULL), SEULA_INVALID);
    seula_error_free(error);
    seula_options_free(options);
}

TEST(null_is_refused_or_ignored)
{
    seula_client *client;
    assert_int_equal(seula_connect("nonsense", NULL, &client, NULL), SEULA_INVALID);
    assert_null(client);
    assert_int_equal(seula_publish(NULL, NULL, 0, NULL), SEULA_INVALID);
    assert_int_equal(seula_next(NULL, NULL, 0, NULL), SEULA_INVALID);
    assert_int_equal(seula_subscribe(NULL, NULL, 0, NULL, NULL), SEULA_INVALID);
    seula_close(NULL);
    seula_publisher_close(NULL);
    seula_subscriber_close(NULL);
    seula_event_free(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setter_replaces_and_a_getter_checks_the_type),
        cmocka_unit_test(an_argument_may_point_into_the_event_itself),
        cmocka_unit_test(bad_json_leaves_an_empty_event_and_bad_wire_bytes_leave_it_alone),
        cmocka_unit_test(an_event_from_the_wire_outlasts_a_refusal_and_can_be_changed),
        cmocka_unit_test(options_are_checked_when_they_are_set),
        cmocka_unit_test(null_is_refused_or_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
