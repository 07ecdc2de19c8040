#include <jansson.h>
#include <math.h>
#include <unistd.h>

#include "proto/base/random.h"
#include "proto/formats/json_parser.h"
#include "tests/unit/formats/example.h"

/* The event written back, or the error's message. */
static enum status rewrite(const char *text, struct buffer *out)
{
    struct event_builder *builder = event_builder_new();
    struct error error;
    struct event event;
    enum status status = json_read_event(bytes_from_text(text), &LIMITS_DEFAULT, builder, &error);
    buffer_clear(out);
    if (status == STATUS_OK) {
        assert_ok(event_builder_finish(builder, &event, NULL));
        json_write_event(out, &event);
    } else {
        buffer_append_text(out, error.message);
    }
    event_builder_free(builder);
    return status;
}

TEST(an_event_comes_back_as_it_was_written)
{
    static const char *const texts[] = {
        "{}",
        "{\"a\":null,\"b\":[],\"c\":{},\"d.e\":1,\"d\":{\"e\":2},\"\":[[null],{\"x\":false}]}",
        "{\"a\":9223372036854775807,\"b\":-9223372036854775808,\"c\":9007199254740993}",
        "{\"a\":18446744073709551615,\"b\":1e999,\"c\":-1e-999,\"d\":0.12345678901234567890123}",
        "{\"a\":1.0,\"b\":-0.0,\"c\":0.1,\"d\":5e-324,\"e\":1.7976931348623157e308}",
        "{\"\\u0000k\":\"\\u0000\\u001f\\b\\t\\n\\f\\r\\\"\\\\ud800/é😀\"}",
    };
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_ok(rewrite(texts[i], &out));
        assert_string_equal(buffer_text(&out), texts[i]);
    }
    assert_ok(rewrite(" {\"a\" : \"\\uD83D\\ude00\\u00e9\\/\"}\r\n", &out));
    assert_string_equal(buffer_text(&out), "{\"a\":\"😀é/\"}");
    buffer_release(&out);
}

TEST(what_is_not_one_object_of_unicode_is_refused)
{
    static const char *const cases[][2] = {
        {"", "must be a JSON object"},
        {"7", "must be a JSON object"},
        {"[{}]", "must be a JSON object"},
        {"{}{}", "more after"},
        {"{} 7", "more after"},
        {"{} tr", "more after"},
        {"{} \"}", "more after"},
        {"{\"a\":1", "cut short"},
        {"{\"a\":01}", "bad JSON"},
        {"{\"a\":-Infinity}", "no Infinity"},
        {"{\"a\":\"\\ud800x\"}", "\\ud800 is half"},
        {"{\"a\":\"\\ud800\\u0041\"}", "\\ud800 is half"},
        {"{\"\\uDC00\":1}", "\\uDC00 is half"},
        {"{\"a\":\"\xc0\x80\"}", "not UTF-8"},
        {"{\"a\":\"\xed\xa0\x80\"}", "not UTF-8"},
    };
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(rewrite(cases[i][0], &out), STATUS_INVALID);
        assert_contains(buffer_text(&out), cases[i][1]);
    }
    buffer_release(&out);
}

TEST(nan_and_infinity_are_written_as_null)
{
    struct buffer out = {0};
    json_write_value(&out, NULL, &(struct value){.type = VALUE_DOUBLE, .real = NAN});
    json_write_value(&out, NULL, &(struct value){.type = VALUE_DOUBLE, .real = -INFINITY});
    assert_string_equal(buffer_text(&out), "nullnull");
    buffer_release(&out);
}

TEST(yajl_running_out_of_memory_is_a_status)
{
    struct event_builder *builder = event_builder_new();
    struct json_parser parser = {0};
    struct event event;
    enum status status = STATUS_NO_MEMORY;
    size_t tries = 0;
    while (status == STATUS_NO_MEMORY) {
        parser.memory.limit_bytes = 16 * ++tries;
        status = json_parser_read(&parser, bytes_from_text("{\"a\":\"\\n\"}"), &LIMITS_DEFAULT,
                                  builder, &event, NULL);
    }
    assert_ok(status);
    assert_true(tries > 10);
    json_parser_release(&parser);
    event_builder_free(builder);
}

static void write_random_text(struct buffer *text, struct random *random)
{
    static const char *const pieces[] = {"a",          "b",    ".",    "\"",   "\\",     "/",
                                         "\n",         "\x01", "\x7f", "é",    "\u2028", "\ud7ff",
                                         "\U0001F600", "{",    "]",    "ud800"};
    buffer_clear(text);
    for (uint64_t count = random_below(random, 6); count > 0; count--) {
        buffer_append_text(text, pieces[random_below(random, COUNT_OF(pieces))]);
    }
}

static json_t *random_number(struct random *random)
{
    uint64_t bits = random_next(random);
    double real;
    memcpy(&real, &bits, sizeof real);
    switch (random_below(random, 3)) {
    case 0:
        return json_integer((json_int_t)bits >> random_below(random, 64));
    case 1:
        return json_real((double)(int32_t)bits / pow(10, (double)random_below(random, 12)));
    default:
        return json_real(isfinite(real) ? real : 0.5);
    }
}

static json_t *random_json(struct random *random, struct buffer *text, int depth)
{
    uint64_t kind = depth == 0 ? 0 : depth < 4 ? random_below(random, 7) : 2;
    if (kind > 1) {
        write_random_text(text, random);
        return kind < 5              ? random_number(random)
               : kind == 5           ? json_string(buffer_text(text))
               : text->size % 3 == 0 ? json_null()
                                     : json_boolean(text->size % 2);
    }
    json_t *parent = kind == 0 ? json_object() : json_array();
    for (uint64_t count = random_below(random, 6); count > 0; count--) {
        json_t *child = random_json(random, text, depth + 1);
        write_random_text(text, random);
        assert_int_equal(kind == 0 ? json_object_set_new(parent, buffer_text(text), child)
                                   : json_array_append_new(parent, child),
                         0);
    }
    return parent;
}

/* Every line of `events` must equal its element of `wanted`, as jansson sees them. */
static void assert_events_equal(struct buffer *events, const json_t *wanted)
{
    size_t count = 0;
    for (const char *line = buffer_text(events); *line != '\0'; count++) {
        size_t size = strcspn(line, "\n");
        json_t *got = json_loadb(line, size, 0, NULL);
        if (!json_equal(got, json_array_get(wanted, count))) {
            fail_msg("event %zu came back as %.*s", count, (int)size, line);
        }
        json_decref(got);
        line += size + 1;
    }
    assert_int_equal(count, json_array_size(wanted));
}

static void check_against_jansson(const json_t *document, size_t flags)
{
    char *text = json_dumps(document, flags);
    json_t *reread = json_loads(text, 0, NULL); /* Fewer digits may have changed the numbers. */
    struct transcript got = transcript_of(bytes_from_text(text), &(struct reader_options){0},
                                          &LIMITS_DEFAULT, 4 * KIB, flags);
    assert_ok(got.status);
    assert_events_equal(&got.events,
                        json_is_array(reread) ? reread : json_object_get(reread, "features"));
    transcript_release(&got);
    json_decref(reread);
    free(text);
}

TEST(random_events_come_back_equal_by_jansson)
{
    struct random random = {1};
    struct buffer text = {0};
    json_t *events = json_array();
    for (int i = 0; i < 2000; i++) {
        json_array_append_new(events, random_json(&random, &text, 0));
    }
    json_t *collection = json_pack("{sssO}", "type", "FeatureCollection", "features", events);
    check_against_jansson(events, JSON_COMPACT | JSON_REAL_PRECISION(15));
    check_against_jansson(events, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH);
    check_against_jansson(collection, JSON_SORT_KEYS | JSON_REAL_PRECISION(16));
    json_decref(collection);
    json_decref(events);
    buffer_release(&text);
}

TEST(each_character_comes_back_from_any_place_in_a_string)
{
    json_t *events = json_array();
    for (size_t size = 1; size <= 18; size++) {
        for (size_t at = 0; at < size; at++) {
            for (const char *odd = "\x01\x1f\n !\"#[\\]\x7f"; *odd != '\0'; odd++) {
                char text[] = "abcdefghijklmnopqr";
                text[at] = *odd;
                json_array_append_new(events, json_pack("{s%s%}", text, size, text, size));
            }
        }
    }
    check_against_jansson(events, JSON_COMPACT);
    json_decref(events);
}

TEST(a_real_collection_comes_back_equal_by_jansson)
{
    static const char path[] = "../shared/data/usgs_all_week_2018-02.geojson";
    if (access(path, R_OK) != 0) {
        print_message("%s is absent\n", path);
        skip();
    }
    json_t *collection = json_load_file(path, 0, NULL);
    const json_t *features = json_object_get(collection, "features");
    assert_int_equal(json_array_size(features), 1707);
    check_against_jansson(collection, JSON_REAL_PRECISION(15));
    check_against_jansson(collection, JSON_SORT_KEYS | JSON_INDENT(1));
    json_decref(collection);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_comes_back_as_it_was_written),
        cmocka_unit_test(what_is_not_one_object_of_unicode_is_refused),
        cmocka_unit_test(nan_and_infinity_are_written_as_null),
        cmocka_unit_test(yajl_running_out_of_memory_is_a_status),
        cmocka_unit_test(random_events_come_back_equal_by_jansson),
        cmocka_unit_test(each_character_comes_back_from_any_place_in_a_string),
        cmocka_unit_test(a_real_collection_comes_back_equal_by_jansson),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
