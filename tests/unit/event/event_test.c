#include <math.h>
#include <stdio.h>

#include "proto/base/must.h"
#include "proto/base/random.h"
#include "proto/event/batch.h"
#include "proto/event/validate.h"
#include "proto/formats/json.h"
#include "tests/unit/testing.h"

static struct event build(struct event_builder *builder, const char *json)
{
    struct event event;
    assert_ok(json_read_event(bytes_from_text(json), &LIMITS_CEILING, builder, NULL));
    assert_ok(event_builder_finish(builder, &event, NULL));
    return event;
}

static enum order order_of(struct value left, struct value right)
{
    return value_compare(&left, &right);
}

TEST(numbers_compare_by_exact_value)
{
    const int64_t big = INT64_C(1) << 53;
    assert_int_equal(order_of(value_integer(30), value_double(3.0e1)), ORDER_EQUAL);
    assert_int_equal(order_of(value_double(-0.0), value_integer(0)), ORDER_EQUAL);
    assert_int_equal(order_of(value_integer(big + 1), value_double((double)big)), ORDER_GREATER);
    assert_int_equal(order_of(value_integer(INT64_MAX), value_double(0x1p63)), ORDER_LESS);
    assert_int_equal(order_of(value_integer(INT64_MIN), value_double(-0x1p63)), ORDER_EQUAL);
    assert_int_equal(order_of(value_double(NAN), value_double(NAN)), ORDER_NONE);
    assert_int_equal(order_of(value_string(bytes_from_text("5")), value_integer(5)), ORDER_NONE);
}

TEST(a_path_finds_nested_and_dotted_keys_and_the_later_counts)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct event event = build(builder, "{\"a\": {\"b\": 1, \"c\": [5, [6, 7]]}, \"a.b\": 2}");
    assert_int_equal(event_find(&event, bytes_from_text("a.b")).integer, 2);
    assert_int_equal(event_find(&event, bytes_from_text("a.c[1][0]")).integer, 6);
    assert_int_equal(event_find(&event, bytes_from_text("a.c[2]")).type, VALUE_NULL);
    assert_int_equal(event_find(&event, bytes_from_text("a.")).type, VALUE_NULL);
    event_builder_free(builder);
}

TEST(each_limit_is_refused_by_name_and_allows_its_own_value)
{
    struct event_builder *builder = must_have(event_builder_new());
    struct event event = build(builder, "{\"a\": {\"b\": [1, 2, 3], \"c\": 4}}");
    const struct {
        struct limits limits;
        const char *name;
    } cases[] = {
        {{event.members.size, 2, 3, 1, 1}, NULL},
        {{event.members.size - 1, 2, 3, 1, 1}, "max-event-size"},
        {{event.members.size, 1, 3, 1, 1}, "max-attributes"},
        {{event.members.size, 2, 2, 1, 1}, "max-event-depth"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes encoded = event.encoded;
        struct event checked;
        struct error error = {0};
        assert_int_equal(event_validate(&encoded, event.names, &cases[i].limits, &checked, &error),
                         cases[i].name == NULL ? STATUS_OK : STATUS_LIMIT);
        assert_contains(error.message, cases[i].name == NULL ? "" : cases[i].name);
    }
    event_builder_free(builder);
}

static void append_json(struct buffer *out, const struct event *event)
{
    json_write_event(out, event);
    buffer_append_u8(out, '\n');
}

static void empty_into(struct batch_writer *writer, struct buffer *out)
{
    struct buffer encoded = {0};
    struct names names = {0};
    uint32_t written = writer->count;
    uint32_t count;
    batch_writer_take(writer, &encoded);
    assert_ok(batch_validate(buffer_bytes(&encoded), &LIMITS_DEFAULT, &names, &count, NULL));
    assert_int_equal(count, written);
    for (struct bytes events = batch_open(buffer_bytes(&encoded)).events; events.size > 0;) {
        struct event event = event_take(&events, &names);
        append_json(out, &event);
    }
    names_release(&names);
    buffer_release(&encoded);
}

TEST(events_from_unlike_sources_share_batches_and_come_out_the_same)
{
    struct event_builder *sources[] = {event_builder_new(), event_builder_new(),
                                       event_builder_new()};
    struct batch_writer writer = {0};
    struct buffer expected = {0};
    struct buffer got = {0};
    struct random random = {5};
    size_t batches = 0;
    for (int i = 0; i < 3000; i++) {
        char json[128];
        snprintf(json, sizeof json, "{\"key%d\": %d, \"in\": {\"key%d\": [\"x\", null]}}",
                 (int)random_below(&random, 900), i, (int)random_below(&random, 9));
        struct event event = build(sources[random_below(&random, COUNT_OF(sources))], json);
        append_json(&expected, &event);
        if (batch_writer_add(&writer, &event) == STATUS_FULL) {
            empty_into(&writer, &got);
            batches++;
            assert_ok(batch_writer_add(&writer, &event));
        }
    }
    empty_into(&writer, &got);

    assert_string_equal(buffer_text(&got), buffer_text(&expected));
    assert_in_range(batches, 1, 30);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        event_builder_free(sources[i]);
    }
    batch_writer_release(&writer);
    buffer_release(&expected);
    buffer_release(&got);
}

/* Nulls are the smallest attributes, and empty lists the smallest levels. */
TEST(an_event_that_is_far_within_the_limits_passes_them)
{
    const struct limits limits = {.event_bytes = 100, .event_attributes = 8, .event_depth = 3};
    struct event_builder *builder = event_builder_new();
    size_t far_count = 0;
    for (size_t shape = 0; shape < 12 * 6; shape++) {
        event_builder_clear(builder);
        for (size_t i = 0; i < shape % 12; i++) {
            event_builder_key(builder, bytes_of(&"abcdefghijkl"[i], 1));
            event_builder_put(builder, (struct value){.type = VALUE_NULL});
        }
        if (shape / 12 > 0) {
            event_builder_key(builder, bytes_from_text("z"));
        }
        for (size_t i = 0; i < shape / 12; i++) {
            event_builder_open(builder, VALUE_LIST);
        }
        for (size_t i = 0; i < shape / 12; i++) {
            event_builder_close(builder);
        }
        struct event event;
        assert_ok(event_builder_finish(builder, &event, NULL));
        if (event_is_far_within(&event, &limits)) {
            far_count++;
            struct bytes encoded = event.encoded;
            assert_ok(event_validate(&encoded, event.names, &limits, &event, NULL));
        }
    }
    assert_true(far_count > 10);
    event_builder_free(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_compare_by_exact_value),
        cmocka_unit_test(a_path_finds_nested_and_dotted_keys_and_the_later_counts),
        cmocka_unit_test(each_limit_is_refused_by_name_and_allows_its_own_value),
        cmocka_unit_test(events_from_unlike_sources_share_batches_and_come_out_the_same),
        cmocka_unit_test(an_event_that_is_far_within_the_limits_passes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
