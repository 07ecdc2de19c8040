#include "proto/filter/explain.h"

#include "tests/unit/filter/support.h"

/* `reason` is what follows "no match: ", or NULL for a match. */
static void explains(const char *text, const char *json, const char *reason)
{
    struct filter *filter = parse(text);
    struct event_builder *builder = event_builder_new();
    struct event event = event_from_json(builder, json);
    struct buffer out = {0};
    struct buffer expected = {0};
    buffer_print(&expected, "%s%s",
                 reason == NULL ? "match" : "no match: ", reason == NULL ? "" : reason);
    assert_int_equal(filter_explain(filter, &event, &out), reason == NULL);
    assert_string_equal(buffer_text(&out), buffer_text(&expected));
    buffer_release(&expected);
    buffer_release(&out);
    event_builder_free(builder);
    filter_free(filter);
}

/* `near` is NULL where there should be no guess. */
static void suggests(const char *name, const char *json, const char *near)
{
    struct buffer reason = {0};
    buffer_print(&reason, "%s is unknown: %s is missing", name, name);
    if (near != NULL) {
        buffer_print(&reason, " (did you mean %s?)", near);
    }
    explains(name, json, buffer_text(&reason));
    buffer_release(&reason);
}

TEST(a_match_is_one_word)
{
    explains("mag > 4 OR other = 1", "{\"mag\":5}", NULL);
}

TEST(a_false_clause_comes_with_its_values)
{
    explains("a = 1 AND mag >= 4.5", "{\"a\":1,\"mag\":3.1}", "mag >= 4.5 is false: mag is 3.1");
    explains("a + 1 > b", "{\"a\":1,\"b\":5}", "a + 1 > b is false: a + 1 is 2, and b is 5");
    explains("n NOT IN ('it''s')", "{\"n\":\"it's\"}", "n NOT IN ('it''s') is false: n is 'it''s'");
    explains("7 IN t", "{\"t\":[1,2,3,4,5,6]}", "7 IN t is false: t is [1, 2, 3, 4, 5, ...]");
    explains("net = 'US'", "{\"net\":\"us\"}",
             "net = 'US' is false: net is 'us' (letter case, spaces and signs count)");
    explains("p LIKE 'a*'", "{\"p\":\"ab\"}",
             "p LIKE 'a*' is false: p is 'ab' (the wildcards are % and _, not *)");
    explains("on", "{\"on\":false}", "on is false");
    explains("NOT (a = 1 OR a = 2)", "{\"a\":2}", "a = 2 is true, under a NOT: a is 2");
}

TEST(a_few_clauses_are_named_and_always_an_unknown_one)
{
    explains("a OR b", "{\"a\":false,\"b\":false}", "a is false; b is false");
    explains("a AND a AND a AND a AND z", "{\"a\":false}",
             "a is false; a is false; a is false; z is unknown: z is missing; and 1 more");
}

TEST(a_missing_name_comes_with_a_near_one)
{
    explains("magg > 4", "{\"mag\":5}", "magg > 4 is unknown: magg is missing (did you mean mag?)");
    explains("Mag IS NOT NULL", "{\"mag\":5}",
             "Mag IS NOT NULL is false: Mag is missing (did you mean mag?)");
    suggests("mag", "{\"map\":1,\"Mag\":1,\"magType\":1}", "Mag");
    suggests("ИМЯ", "{\"имя\":1}", "имя");
    suggests("dpeth", "{\"depth\":1}", "depth");
    suggests("lattitud", "{\"longitude\":1,\"latitude\":1}", "latitude");
    suggests("lat", "{\"latitude\":1}", "latitude");
    suggests("wind_speed", "{\"Wind speed\":1}", "\"Wind speed\"");
    suggests("mag", "{\"properties\":{\"mag\":1}}", "properties.mag");
    suggests("properties.mag", "{\"mag\":1}", "mag");
    suggests("meta.domian", "{\"domain\":1,\"meta\":{\"domain\":1}}", "meta.domain");
    suggests("x", "{\"y\":1}", NULL);
    suggests("colour", "{\"depth\":1}", NULL);
    suggests("properties.id", "{\"properties\":{\"tz\":1}}", NULL);
}

TEST(a_path_that_leads_nowhere_says_where_it_stops)
{
    explains("a > 1", "{\"a\":null,\"A\":1}", "a > 1 is unknown: a is null");
    explains("c[2] > 1", "{\"c\":[1,2]}",
             "c[2] > 1 is unknown: c[2] is missing, since c is a list of 2, counted from [0]");
    explains("a.b > 1", "{\"a\":\"x\"}", "a.b > 1 is unknown: a.b is missing, since a is 'x'");
}

TEST(a_wrong_type_is_named)
{
    explains("age >= 30", "{\"age\":\"30\"}",
             "age >= 30 is unknown: age is the text '30', where a number is wanted (to compare as "
             "text, write '30')");
    explains("t > 2023-10-12", "{\"t\":\"x\"}",
             "t > 2023-10-12 is unknown: t is the text 'x', where a number is wanted (to compare "
             "as text, write '2023-10-12')");
    explains("'5' = n", "{\"n\":5}", "'5' = n is unknown: n is the number 5, where text is wanted");
    explains("n LIKE '5%'", "{\"n\":5}",
             "n LIKE '5%' is unknown: n is the number 5, where text is wanted");
    explains("n * 2 > 1", "{\"n\":true}",
             "n * 2 > 1 is unknown: n is the boolean TRUE, where a number is wanted");
    explains("n", "{\"n\":{}}", "n is unknown: n is an object, where a boolean is wanted");
    explains("t = 'x'", "{\"t\":[\"x\"]}",
             "t = 'x' is unknown: t is the list ['x'], where text is wanted (to look in a list, "
             "write 'x' IN t)");
    explains("'x' IN t", "{\"t\":\"x\"}",
             "'x' IN t is unknown: t is the text 'x', where a list is wanted");
    explains("'x' IN t", "{\"t\":[\"y\",1]}",
             "'x' IN t is unknown: t holds 1, where text is wanted");
}

TEST(arithmetic_with_no_result_is_named)
{
    explains("1 / n > 1", "{\"n\":0}", "1 / n > 1 is unknown: 1 / n divides by zero");
    explains("n - n > 1", "{\"n\":1e999}", "n - n > 1 is unknown: n - n is NaN");
}

TEST(a_name_that_was_meant_as_text)
{
    explains("net = us", "{\"net\":\"us\"}",
             "net = us is unknown: us is missing (if it is meant as text, write 'us')");
    explains(
        "net IN (\"a b\")", "{\"net\":\"x\"}",
        "net IN (\"a b\") is unknown: \"a b\" is missing (if it is meant as text, write 'a b')");
    explains("r = us-east-1", "{\"r\":\"x\"}",
             "r = us-east-1 is unknown: us is missing (if it is meant as text, write 'us-east-1')");
    explains("new IN t", "{\"t\":[\"new\"]}",
             "new IN t is unknown: new is missing (if it is meant as text, write 'new')");
    explains("n = top", "{\"n\":1}", "n = top is unknown: top is missing");
    explains("\"n > 4\"", "{\"n\":5}",
             "\"n > 4\" is unknown: \"n > 4\" is missing (double quotes make a name, so put none "
             "around a condition)");
}

TEST(arithmetic_that_was_meant_as_a_name)
{
    explains("a-b = 1", "{\"a-b\":1}",
             "a-b = 1 is unknown: a-b is read as arithmetic; to name the attribute, write \"a-b\"");
    explains("a-b = 1", "{\"a-b\":1,\"a\":5,\"b\":1}",
             "a-b = 1 is false: a-b is read as arithmetic; to name the attribute, write \"a-b\"");
    explains("km/h = 1", "{\"KM/H\":1}",
             "km/h = 1 is unknown: km is missing (km/h is read as arithmetic; to name the "
             "attribute, write \"KM/H\")");
    explains("a-b = 1", "{}",
             "a-b = 1 is unknown: a is missing (if a-b is one name, write \"a-b\")");
    explains("a - b = 1", "{}", "a - b = 1 is unknown: a is missing");
    explains("-a = 1", "{}", "-a = 1 is unknown: a is missing");
}

TEST(the_answer_is_one_harmless_line)
{
    explains("s\n= 'x'", "{\"s\":\"a\\nb\\u001b[2J\"}", "s = 'x' is false: s is 'a b?[2J'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_is_one_word),
        cmocka_unit_test(a_false_clause_comes_with_its_values),
        cmocka_unit_test(a_few_clauses_are_named_and_always_an_unknown_one),
        cmocka_unit_test(a_missing_name_comes_with_a_near_one),
        cmocka_unit_test(a_path_that_leads_nowhere_says_where_it_stops),
        cmocka_unit_test(a_wrong_type_is_named),
        cmocka_unit_test(arithmetic_with_no_result_is_named),
        cmocka_unit_test(a_name_that_was_meant_as_text),
        cmocka_unit_test(arithmetic_that_was_meant_as_a_name),
        cmocka_unit_test(the_answer_is_one_harmless_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
