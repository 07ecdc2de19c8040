#include "proto/filter/advice.h"

#include <stdio.h>

#include "tests/unit/filter/support.h"

static const struct {
    const char *path;
    unsigned kinds;
} seen[] = {{"Mag", KIND_NUMBER},     {"age", KIND_TEXT},        {"net", KIND_TEXT},
            {"mixed", KIND_TEXT},     {"mixed", KIND_NUMBER},    {"bot", KIND_BOOLEAN},
            {"tags", KIND_LIST},      {"tags[]", KIND_TEXT},     {"empty", KIND_LIST},
            {"geo", KIND_OBJECT},     {"geo.points", KIND_LIST}, {"geo.points[]", KIND_NUMBER},
            {"cell[2]", KIND_NUMBER}, {"user-id", KIND_NUMBER},  {"felt", 0}};

static void add(struct advice *advice, const char *text)
{
    struct filter *filter = parse(text);
    assert_ok(advice_add_filter(advice, filter));
    filter_free(filter);
}

/* Frees the advice. */
static void check(struct advice *advice, size_t count, const char *expected)
{
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        assert_ok(advice_add_seen(advice, bytes_from_text(seen[i].path), seen[i].kinds));
    }
    struct buffer out = {0};
    size_t faults = advice_write(advice, &out);
    assert_string_equal(buffer_text(&out), expected);
    assert_int_equal(faults, count);
    buffer_release(&out);
    advice_free(advice);
}

static void warns(const char *text, const char *expected)
{
    struct advice *advice = advice_new();
    add(advice, text);
    check(advice, *expected != '\0', expected);
}

#define is_quiet(text) warns((text), "")

TEST(sound_filters_earn_nothing)
{
    is_quiet("");
    is_quiet("Mag * 2 > 4 AND net IN ('us') AND age LIKE '3%' AND NOT bot AND net <> age");
    is_quiet("mixed > 1 AND mixed < 'a' AND geo IS NOT NULL");
    is_quiet("age = 30 OR age = '30'");
    is_quiet("'x' IN tags AND 1 IN empty AND geo.points[12] > 0 AND cell[2] = 1");
}

TEST(is_null_expects_absence)
{
    is_quiet("gone IS NULL AND NOT (other IS NOT NULL OR bot)");
    warns("gone IS NULL OR gone > 1", "no recent event has gone\n");
    warns("gone IS NOT NULL", "no recent event has gone\n");
}

TEST(a_missing_attribute_comes_with_its_near_miss)
{
    warns("mag > 4", "no recent event has mag (did you mean Mag?)\n");
    warns("points[1] > 4", "no recent event has points[1] (did you mean geo.points[1]?)\n");
    warns("net = us", "no recent event has us (if it is meant as text, write 'us')\n");
    warns("Mag = top-margin",
          "no recent event has top (if top-margin is one name, write \"top-margin\")\n");
    warns("net = us-east", "no recent event has us (if it is meant as text, write 'us-east')\n");
    warns("Mag > limit", "no recent event has limit\n");
    warns("user-id = 1",
          "user-id is read as arithmetic; to name the attribute, write \"user-id\"\n");
    warns("felt > 1", "felt is null in every recent event that has it\n");
}

TEST(another_type_is_named)
{
    warns("age >= 30", "age is text in recent events, but a filter wants a number\n");
    warns("age IS NOT NULL AND 1 + age > 2",
          "age is text in recent events, but a filter wants a number\n");
    warns("mixed", "mixed is a number or text in recent events, but a filter wants a boolean\n");
    warns("tags = 'x'", "tags is a list in recent events, but a filter wants text (to look in a "
                        "list, write 'x' IN tags)\n");
    warns("'x' IN net", "net is text in recent events, but a filter wants a list\n");
    warns("1 IN tags", "tags holds text in recent events, but a filter wants a number\n");
}

TEST(one_faulty_filter_is_found_among_many)
{
    struct advice *advice = advice_new();
    for (int i = 0; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, i == 777 ? "age = %d" : "age = '%d'", i);
        add(advice, text);
    }
    check(advice, 1, "age is text in recent events, but a filter wants a number\n");
}

TEST(the_warning_stays_short)
{
    struct advice *advice = advice_new();
    add(advice, "p AND q AND r AND s");
    add(advice, "s AND t AND u AND v");
    check(advice, 7,
          "no recent event has p\nno recent event has q\nno recent event has r\n"
          "no recent event has s\nno recent event has t\nand 2 more like these\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_filters_earn_nothing),
        cmocka_unit_test(is_null_expects_absence),
        cmocka_unit_test(a_missing_attribute_comes_with_its_near_miss),
        cmocka_unit_test(another_type_is_named),
        cmocka_unit_test(one_faulty_filter_is_found_among_many),
        cmocka_unit_test(the_warning_stays_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
