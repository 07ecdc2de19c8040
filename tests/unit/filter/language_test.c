/* The rules of docs/filters.md, one by one. */
#include <math.h>

#include "tests/unit/filter/support.h"

static void check_event(const char *text, const struct event *event, enum truth expected)
{
    static const char *const names[] = {"false", "unknown", "true"};
    struct filter *filter = parse(text);
    enum truth truth = truth_for_event(filter, event);
    filter_free(filter);
    if (truth != expected) {
        fail_msg("%s is %s, not %s", text, names[truth], names[expected]);
    }
}

static void check(const char *text, const char *json, enum truth expected)
{
    struct event_builder *builder = event_builder_new();
    struct event event = event_from_json(builder, json);
    check_event(text, &event, expected);
    event_builder_free(builder);
}

#define is_true(text, json) check((text), (json), TRUTH_TRUE)
#define is_false(text, json) check((text), (json), TRUTH_FALSE)
#define is_unknown(text, json) check((text), (json), TRUTH_UNKNOWN)

TEST(every_operator_works)
{
    is_true("x = 2 AND x <> 3 AND x != 1 AND x < 3 AND x <= 2 AND x > 1 AND x >= 2", "{\"x\":2}");
    is_false("x = 3 OR x <> 2 OR x != 2 OR x < 2 OR x <= 1 OR x > 2 OR x >= 3", "{\"x\":2}");
    is_true("x BETWEEN 2 AND 2 AND x NOT BETWEEN 3 AND 1 AND x IN (1, 1 + 1) AND x NOT IN (3)",
            "{\"x\":2}");
    is_true("x IS NOT NULL AND y IS NULL AND z IS NULL", "{\"x\":[],\"y\":null}");
    is_true("x>=-2and(x<+3)AND'a'<'b'", "{\"x\":2}");
}

TEST(operators_bind_as_in_sql)
{
    is_true("1 + 2 * 3 = 7 AND (1 + 2) * 3 = 9 AND 10 - 2 - 3 = 5 AND 12 / 2 * 3 % 5 = 3", "{}");
    is_true("TRUE OR FALSE AND FALSE", "{}");
    is_false("NOT FALSE AND FALSE", "{}");
    is_true("NOT 1 = 2 AND (1 < 2) = TRUE AND FALSE < TRUE", "{}");
}

TEST(in_looks_in_a_list)
{
    is_true("'x' IN tags AND 'z' NOT IN tags AND n IN a.b",
            "{\"tags\":[\"y\",\"x\"],\"n\":2,\"a\":{\"b\":[2.0]}}");
    is_false("'x' IN tags", "{\"tags\":[]}");
    is_true("'x' IN tags", "{\"tags\":[1,null,\"x\"]}");
    is_unknown("'z' NOT IN tags", "{\"tags\":[1,\"x\"]}");
    is_unknown("'x' IN tags", "{\"tags\":\"x\"}");
    is_unknown("'x' NOT IN tags", "{}");
    is_unknown("n IN tags", "{\"tags\":[1]}");
}

TEST(names_are_in_any_script)
{
    is_true("größe = 1 AND 名前 = 2 AND имя = 3 AND µg = 4",
            "{\"größe\":1,\"名前\":2,\"имя\":3,\"µg\":4}");
    is_true("_a$1 = 1 AND $b = 2 AND तापमान = 3", "{\"_a$1\":1,\"$b\":2,\"तापमान\":3}");
    is_true("android AND nothing AND inn AND truely",
            "{\"android\":true,\"nothing\":true,\"inn\":true,\"truely\":true}");
}

TEST(names_have_case_and_keywords_do_not)
{
    is_unknown("Mag = 1", "{\"mag\":1}");
    is_true("a bEtWeEn 1 aNd 2 or nOt a iS nUlL", "{\"a\":3}");
}

TEST(paths_reach_into_objects_and_lists)
{
    is_true("meta.domain = 'x'", "{\"meta\":{\"domain\":\"x\"}}");
    is_true("meta.domain = 'x'", "{\"meta.domain\":\"x\"}");
    is_true("g.c[1] = 5 AND g.c[2] IS NULL AND m[0][1].k = 7",
            "{\"g\":{\"c\":[4,5]},\"m\":[[0,{\"k\":7}]]}");
    is_true("meta.in = 1 AND like.count = 2", "{\"meta\":{\"in\":1},\"like\":{\"count\":2}}");
}

TEST(quotes_make_any_name)
{
    is_true("\"Wind speed (kt)\" > 3 AND \"and\" = 1 AND \"\" = 2",
            "{\"Wind speed (kt)\":4,\"and\":1,\"\":2}");
    is_true("\"a\"\"b\" = 1 AND \"\"\"\" = 2", "{\"a\\\"b\":1,\"\\\"\":2}");
    is_true("\"a b\".c[0].\"d-e\" = 1 AND x.\"y\" = x.y",
            "{\"a b\":{\"c\":[{\"d-e\":1}]},\"x\":{\"y\":0}}");
}

TEST(pasted_white_space_is_white_space)
{
    is_true("\ufeffx\u00a0=\t1\r\n", "{\"x\":1}");
    is_false("x = 'a\u00a0b'", "{\"x\":\"a b\"}");
}

TEST(logic_has_three_values)
{
    is_true("", "{}");
    is_true(" \n", "{}");
    is_true("u OR TRUE", "{}");
    is_false("u AND FALSE", "{}");
    is_unknown("u OR FALSE", "{}");
    is_unknown("u AND TRUE", "{}");
    is_unknown("NOT u", "{}");
    is_false("5 BETWEEN u AND 4", "{}");
    is_true("1 IN (u, 'a', 1)", "{}");
    is_unknown("1 NOT IN (u, 2)", "{}");
}

TEST(a_boolean_attribute_is_a_condition)
{
    is_true("on AND NOT off", "{\"on\":true,\"off\":false}");
    is_unknown("on", "{\"on\":1}");
    is_unknown("NOT on", "{\"on\":\"true\"}");
}

TEST(a_missing_attribute_is_unequal_to_nothing)
{
    is_unknown("key <> 'a'", "{}");
    is_unknown("key NOT LIKE 'a%'", "{}");
    is_unknown("key <> 'a'", "{\"key\":null}");
}

TEST(a_mismatch_is_unknown)
{
    is_unknown("'5' = 5", "{}");
    is_unknown("NOT age >= 30", "{\"age\":\"30\"}");
    is_unknown("x = 1", "{\"x\":true}");
    is_unknown("x LIKE '5'", "{\"x\":5}");
    is_unknown("x + 1 = 6 OR +x = '5'", "{\"x\":\"5\"}");
    is_unknown("x = x OR y = y", "{\"x\":[],\"y\":{}}");
}

TEST(nan_and_division_by_zero_are_unknown)
{
    is_unknown("1 / 0 = 1 OR 1.0 / -0.0 > 1 OR 1 % 0 = 1 OR 1.5 % 0 = 1", "{}");
    is_unknown("1e999 - 1e999 <> 0", "{}");
    struct event_builder *builder = event_builder_new();
    event_builder_set(builder, bytes_from_text("x"), value_double(NAN));
    struct event event;
    assert_ok(event_builder_finish(builder, &event, NULL));
    check_event("x = x OR x <> 1 OR x + 1 < 0", &event, TRUTH_UNKNOWN);
    check_event("x IS NULL", &event, TRUTH_FALSE);
    event_builder_free(builder);
}

TEST(numbers_compare_by_exact_value)
{
    is_true("x = 30 AND y = 30 AND z = 30 AND 30 = 3.0e1", "{\"x\":30,\"y\":30.000,\"z\":3.0e1}");
    is_true("-0.0 = 0 AND .5 = 0.5 AND 7. = 7 AND 1E-2 = 0.01 AND 0e0 = 0", "{}");
    is_true("x > 9007199254740992.0 AND x <> 9007199254740992", "{\"x\":9007199254740993}");
    is_true("9223372036854775807 < 9223372036854775808.0", "{}");
}

TEST(division_is_real)
{
    is_true("5 / 2 = 2.5 AND -1 / 4 = -0.25", "{}");
    is_true("9007199254740993 * 3 / 3 = 9007199254740993", "{}");
    is_true("7 % 3 = 1 AND -7 % 3 = -1 AND 7 % -3 = 1 AND 5.5 % 2 = 1.5", "{}");
}

TEST(overflow_goes_on_as_a_double)
{
    is_true("9223372036854775807 + 1 = 9223372036854775808.0", "{}");
    is_true("4294967296 * 4294967296 = 18446744073709551616.0", "{}");
    is_true("-x = 9223372036854775808.0 AND x / -1 = -x AND x % -1 = 0 AND x - 9999 < x",
            "{\"x\":-9223372036854775808}");
}

TEST(signs_repeat)
{
    is_true("--5 = 5 AND - - -x = -5 AND 1--1 = 2 AND +-+x = -(5)", "{\"x\":5}");
    is_true("x = -9223372036854775808 AND x + 1 = -9223372036854775807",
            "{\"x\":-9223372036854775808}");
    is_true("--9223372036854775808 > 9223372036854775807", "{}");
}

TEST(text_is_ordered_by_bytes)
{
    is_true("t BETWEEN '2023-04-01' AND '2023-04-02'", "{\"t\":\"2023-04-01T09:00:00Z\"}");
    is_true("'Z' < 'a' AND 'z' < 'é' AND '' < 'a' AND 'a' < 'a '", "{}");
    is_true("s = 'it''s' AND q = '''' AND b = '\\'", "{\"s\":\"it's\",\"q\":\"'\",\"b\":\"\\\\\"}");
}

TEST(like_matches_whole_texts_by_code_point)
{
    is_true("a LIKE '%,c2,%'", "{\"a\":\",c1,c2,\"}");
    is_false("a LIKE '%,c2,%'", "{\"a\":\",c1,c22,\"}");
    is_false("'Abc' LIKE 'a%' OR 'abc' LIKE 'b' OR 'é' LIKE '__' OR 'a' LIKE 'a%a'", "{}");
    is_true("'🥕é' LIKE '__' AND a LIKE 'a_b_c'", "{\"a\":\"a\\nb\\u0000c\"}");
    is_true("'5%!' LIKE '5!%!!' ESCAPE '!' AND '%' LIKE '%%' ESCAPE '%'", "{}");
    is_false("'a' LIKE '%%' ESCAPE '%' OR 'a' LIKE 'é_' ESCAPE 'é'", "{}");
}

TEST(a_filter_keeps_its_own_text_and_distinct_paths)
{
    char text[] = "a.b = 'x' AND (\"a\".\"b\" < c OR -(2) > c)";
    struct filter *filter = parse(text);
    memset(text, '?', sizeof text);
    assert_int_equal(filter->path_count, 2);
    assert_true(bytes_equal(filter->paths[0], bytes_from_text("a.b")));
    assert_true(bytes_equal(filter->paths[1], bytes_from_text("c")));
    const struct expression *number = filter->root->operands[1]->operands[1]->operands[0];
    assert_int_equal(number->kind, EXPRESSION_LITERAL);
    assert_int_equal(number->literal.integer, -2);
    assert_int_equal(number->end - number->start, 4);
    assert_memory_equal(filter->text.data + number->start, "-(2)", 4);
    filter_free(filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_works),
        cmocka_unit_test(operators_bind_as_in_sql),
        cmocka_unit_test(in_looks_in_a_list),
        cmocka_unit_test(names_are_in_any_script),
        cmocka_unit_test(names_have_case_and_keywords_do_not),
        cmocka_unit_test(paths_reach_into_objects_and_lists),
        cmocka_unit_test(quotes_make_any_name),
        cmocka_unit_test(pasted_white_space_is_white_space),
        cmocka_unit_test(logic_has_three_values),
        cmocka_unit_test(a_boolean_attribute_is_a_condition),
        cmocka_unit_test(a_missing_attribute_is_unequal_to_nothing),
        cmocka_unit_test(a_mismatch_is_unknown),
        cmocka_unit_test(nan_and_division_by_zero_are_unknown),
        cmocka_unit_test(numbers_compare_by_exact_value),
        cmocka_unit_test(division_is_real),
        cmocka_unit_test(overflow_goes_on_as_a_double),
        cmocka_unit_test(signs_repeat),
        cmocka_unit_test(text_is_ordered_by_bytes),
        cmocka_unit_test(like_matches_whole_texts_by_code_point),
        cmocka_unit_test(a_filter_keeps_its_own_text_and_distinct_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
