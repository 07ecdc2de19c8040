/* What is refused, where the caret points, and what the hint says. */
#include <stdio.h>

#include "proto/base/utf8.h"
#include "tests/unit/filter/support.h"

static struct error refusal_of(struct bytes text)
{
    struct filter *filter;
    struct error error = {0};
    if (filter_parse(text, &LIMITS_DEFAULT, &filter, &error) != STATUS_INVALID) {
        fail_msg("%.*s is not refused", BYTES_PRINT(text));
    }
    assert_null(filter);
    assert_true(utf8_is_valid(bytes_from_text(error.message)));
    return error;
}

/* `text` is one short line. Up to its fault it is ASCII, and from there on it starts with `place`.
 */
static void refused(const char *text, const char *place, const char *hint)
{
    struct error error = refusal_of(bytes_from_text(text));
    int indent = (int)(*place == '\0' ? strlen(text) : (size_t)(strstr(text, place) - text));
    char middle[256];
    snprintf(middle, sizeof middle, "column %d\n  %s\n  %*s^\nhint: ", indent + 1, text, indent,
             "");
    assert_contains(error.message, middle);
    assert_contains(strrchr(error.message, '\n'), hint);
}

static void shows(const char *text, const char *part)
{
    struct error error = refusal_of(bytes_from_text(text));
    assert_contains(error.message, part);
}

TEST(a_refusal_has_the_fault_the_place_and_a_hint)
{
    struct error error = refusal_of(bytes_from_text("mag == 4"));
    assert_string_equal(error.message, "== is not an operator, at column 5\n"
                                       "  mag == 4\n"
                                       "      ^\n"
                                       "hint: write = to test equality");
}

TEST(operators_of_other_languages)
{
    refused("a = 1 && b = 2", "&&", "AND");
    refused("a = 1 || b = 2", "||", "OR");
    refused("a === 1", "===", "write =");
    refused("a !== 1", "!", "<>");
    refused("!a", "!", "NOT");
    refused("a => 1", "=>", ">=");
    refused("a =< 1", "=<", "<=");
    refused("a > = 1", "=", "no space");
    refused("a =~ 'x'", "~", "LIKE");
    refused("a ILIKE 'x'", "ILIKE", "LIKE '%");
    refused("tags contains 'x'", "contains", "IN tags");
    refused("net:us", ":", "compare with =");
    refused("lower(a) = 'x'", "(", "no functions");
    refused("WHERE a = 1", "a =", "leave out WHERE");
    refused("a = 1;", ";", "leave it out");
    refused("a = 1 /* one */", "*", "no comments");
    refused("a = 1, b = 2", ",", "AND or OR");
}

TEST(signs_from_word_processors)
{
    refused("a = ‘x’", "‘", "straight");
    refused("“a b” = 1", "“", "straight");
    refused("a = 'x’", "'", "straight");
    refused("a ≥ 1", "≥", ">=");
    refused("a = −1", "−", "retype it as -");
    refused("temp°C > 1", "°", "double quotes");
    refused("`a b` = 1", "`", "double quotes");
}

TEST(null_is_not_a_value)
{
    refused("a = NULL", "NULL", "IS NULL");
    refused("a <> null", "null", "IS NOT NULL");
    refused("NULL = a", "NULL", "IS NULL");
    refused("a IN (1, NULL)", "NULL", "IS NULL");
    refused("a NOT NULL", "NULL", "IS NOT NULL");
    refused("a IS TRUE", "TRUE", "with =");
}

TEST(lists)
{
    refused("a IN ()", ")", "at least one");
    refused("a NOT IN ( )", ")", "at least one");
    refused("a IN (1,)", ")", "comma");
    refused("a IN (1 2)", "2", "commas");
    refused("a IN [1, 2]", "[", "parentheses");
    refused("a IN 1, 2", "1", "IN ('us', 'ak')");
    refused("a IN (1", "", "needs its )");
}

TEST(numbers)
{
    refused("a = 007", "007", "'007'");
    refused("a = -01.5", "01", "leave it out");
    refused("a = 9223372036854775808", "922", ".0");
    refused("a = -9223372036854775809", "922", ".0");
    refused("a = 1 -9223372036854775808", "922", ".0");
    refused("a = -(9223372036854775808)", "922", ".0");
    refused("a > 10km", "10", "no unit");
    refused("a > 0x1F", "0", "4.5");
    refused("a > 1e", "1", "1e6");
    refused("ip = 10.0.0.1", "10", "single quotes");
    refused("2nd = 1", "2", "starts with a digit");
    refused("a > 4,5", ",", "no comma");
    refused("a > 1,000", ",", "no comma");
    refused("a IN (1,000)", "000", "no comma");
    refused("t > 2023-04-01", "04", "date");
    refused("t > 12:30", ":", "time");
}

TEST(a_result_that_is_not_boolean)
{
    refused("5", "5", "compare it");
    refused("'mag > 4'", "'", "whole filter");
    refused("a + 1", "a", "compare it");
    refused("NOT -a", "-", "compare it");
    refused("is-new AND b", "is", "double quotes");
    refused("x-new AND b", "x", "double quotes");
    refused("x = 1 OR 2", "2", "x IN (1, 2)");
    refused("x = 'a' OR 'b' OR y", "'b'", "x IN (1, 2)");
}

TEST(unfinished_and_chained_conditions)
{
    refused("1 < x <= 3", "<=", "a < x AND x < b");
    refused("x > 1 AND < 3", "<", "names its attribute");
    refused("x >", "", "a value is");
    refused("x > 1 AND", "", "remove the AND");
    refused("(x > 1", "", "needs its )");
    refused("x > 1)", ")", "has no (");
    refused("x > 1 y > 2", "y", "AND or OR");
    refused("x BETWEEN 1, 2", ",", "both ends");
    refused("x NOT = 1", "=", "<>");
    refused("x = NOT y", "NOT", "before the whole");
    refused("*", "*", "empty filter");
}

TEST(texts_and_patterns)
{
    refused("a = 'abc", "'", "end it with");
    refused("a = 'abc''", "'", "end it with");
    refused("a = 'it's'", "s'", "'it''s'");
    refused("a = 'it\\'s'", "s'", "'it''s'");
    refused("city = New York", "York", "single quotes");
    refused("a LIKE \"x%\"", "\"", "single quotes");
    refused("a LIKE %x%", "%", "single quotes");
    refused("a LIKE 'x' ESCAPE ''", "''", "ESCAPE '!'");
    refused("a LIKE 'x' ESCAPE '\\\\'", "'\\", "not doubled");
    refused("a LIKE 'x!' ESCAPE '!'", "!", "twice");
}

TEST(names)
{
    refused("\"a = 1", "\"", "end it with");
    refused("a.\"b = 1", "\"", "end it with");
    refused("Wind speed > 3", "speed", "double quotes");
    refused("in = 1", "in", "keyword");
    refused("pm2.5 > 1", ".", "\"pm2.5\"");
    refused("a[-1] = 1", "[", "tags[0]");
    refused("a[01] = 1", "[", "leading zeros");
    refused("a['b'] = 1", "[", "meta.\"a key\"");
    refused("@type = 1", "@", "double quotes");
}

TEST(the_caret_counts_columns_not_bytes)
{
    shows("größe == 1", "column 7\n  größe == 1\n        ^\n");
    shows("名前 == 1", "column 4\n  名前 == 1\n       ^\n");
    shows("'🥕' == 1", "\n  '🥕' == 1\n       ^\n");
    shows("e\u0301 == 1", "== 1\n    ^\n");
    shows("\ta\t== 1", "\n   a == 1\n     ^\n");
}

TEST(only_the_line_at_fault_is_shown)
{
    shows("a = 1\r\nAND b == 2\r\nAND c = 3", "line 2, column 7\n  AND b == 2\n        ^\n");
    shows("a = 1 AND\n\n", "line 1, column 10\n  a = 1 AND\n           ^\n");
}

TEST(a_long_line_is_cut_around_the_fault)
{
    struct buffer text = {0};
    append_repeated(&text, "é = 1 OR ", 3000);
    buffer_append_text(&text, "b == 2");
    append_repeated(&text, " OR é = 1", 3000);
    shows(buffer_text(&text),
          "column 27003\n"
          "  ... 1 OR é = 1 OR é = 1 OR é = 1 OR é = 1 OR b == 2 OR é = 1 OR é = 1 OR é ...\n"
          "                                                 ^\nhint: write =");
    buffer_clear(&text);
    buffer_append_text(&text, "a = 0");
    append_repeated(&text, "1", 5000);
    shows(buffer_text(&text), "1...' for text");
    buffer_release(&text);
}

TEST(bytes_that_a_terminal_would_obey_are_not_shown)
{
    shows("a = \033[2J", "(U+001B) is not expected here, at column 5\n  a = ?[2J\n");
    shows("a = 1 'x\ny'", "found 'x y', at line 1");
    shows("a = 'caf\xe9'", "0xE9 is not UTF-8, at column 9\n  a = 'caf?'\n          ^\n");
    struct error error = refusal_of(bytes_of("a\0 = 1", 6));
    assert_contains(error.message, "U+0000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_has_the_fault_the_place_and_a_hint),
        cmocka_unit_test(operators_of_other_languages),
        cmocka_unit_test(signs_from_word_processors),
        cmocka_unit_test(null_is_not_a_value),
        cmocka_unit_test(lists),
        cmocka_unit_test(numbers),
        cmocka_unit_test(a_result_that_is_not_boolean),
        cmocka_unit_test(unfinished_and_chained_conditions),
        cmocka_unit_test(texts_and_patterns),
        cmocka_unit_test(names),
        cmocka_unit_test(the_caret_counts_columns_not_bytes),
        cmocka_unit_test(only_the_line_at_fault_is_shown),
        cmocka_unit_test(a_long_line_is_cut_around_the_fault),
        cmocka_unit_test(bytes_that_a_terminal_would_obey_are_not_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
