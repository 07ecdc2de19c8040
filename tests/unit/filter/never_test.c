/* filter_never_matches: what it finds, and that it raises no false alarm. */
#include "proto/filter/explain.h"
#include "tests/unit/filter/support.h"

static void never(const char *text, const char *reason)
{
    struct filter *filter = parse(text);
    struct buffer out = {0};
    if (!filter_never_matches(filter, &out)) {
        fail_msg("no warning for %s", text);
    }
    assert_contains(buffer_text(&out), reason);
    buffer_release(&out);
    filter_free(filter);
}

/* The event shows that it can match. */
static void possible(const char *text, const char *json)
{
    struct filter *filter = parse(text);
    struct event_builder *builder = event_builder_new();
    struct event event = event_from_json(builder, json);
    struct buffer out = {0};
    assert_true(filter_matches(filter, &event));
    if (filter_never_matches(filter, &out)) {
        fail_msg("%s", buffer_text(&out));
    }
    assert_int_equal(out.size, 0);
    event_builder_free(builder);
    filter_free(filter);
}

TEST(only_the_clauses_in_conflict_are_named)
{
    never("a = 1 AND mag > 5 AND b < 2 AND mag < 3",
          "the filter can never match: mag > 5 and mag < 3 cannot both be true");
    never("n = 'us' AND n = 'ak'", "cannot both be true (for either, use OR or IN)");
    never("x >= 1 AND x <= 1 AND x <> 1.0", ": x >= 1, x <= 1 and x <> 1.0 cannot all be true");
    never("(a OR b) AND NOT a AND NOT b", ": (a OR b), NOT a and NOT b cannot all be true");
    never("NOT (x < 5 OR x > 3)", ": NOT (x < 5) and NOT (x > 3) cannot");
    never("a > 1 AND a < 0 OR b AND NOT b",
          "no alternative can hold; in the first, a > 1 and a < 0");
}

TEST(one_clause_can_be_enough)
{
    never("FALSE", "FALSE is never true");
    never("x BETWEEN 46 AND 30", "the low end must come first");
    never("x BETWEEN 1 AND 'z'", "different types");
    never("a AND '5' = 5", ": '5' = 5 is always unknown");
    never("x / 0 > 1", "divides by zero");
    never("x + 1 LIKE 'a%'", "mixes types");
    never("x NOT IN (1, 'a')", "is never true");
    never("x <> x", "is never true");
    never("x NOT LIKE '%'", "is never true");
}

TEST(types_nulls_lists_and_prefixes_conflict)
{
    never("x > 1 AND x LIKE 'a%'", "cannot both");
    never("x IS NULL AND x <> 1", "cannot both");
    never("x IN (1, 2) AND x NOT IN (2, 1)", "cannot both");
    never("1 IN x AND x = 1", "cannot both");
    never("x LIKE 'a%' AND x LIKE 'b_'", "cannot both");
    never("x LIKE 'ab%' AND x NOT LIKE 'a%'", "cannot both");
    never("x > 1 + 1 AND -(-2) > x", "cannot both");
    never("x > 9007199254740992 AND x < 9007199254740993", "cannot both");
}

TEST(the_narrowest_gap_is_no_conflict)
{
    possible("x > 1 AND x < 1.0000000000000004", "{\"x\":1.0000000000000002}");
    possible("x > 9007199254740992.0 AND x < 9007199254740994.0", "{\"x\":9007199254740993}");
    possible("x > 9223372036854775807 AND x < 9223372036854777856.0",
             "{\"x\":9223372036854775808.0}");
    possible("x > 'a' AND x < 'a '", "{\"x\":\"a\\u0000\"}");
    possible("x LIKE 'a%' AND x LIKE '%b' AND x NOT LIKE 'a_'", "{\"x\":\"acb\"}");
    possible("x > 'a' AND x < 'c' AND x NOT LIKE 'a%'", "{\"x\":\"b\"}");
    possible("x IS NOT NULL AND (x = x) IS NULL", "{\"x\":{}}");
    possible("1 / 0 NOT IN x", "{\"x\":[]}");
    possible("x < -1e308", "{\"x\":-1e999}");
}

static const char *const constants[] = {
    "0",   "1",    "1.5",   "2",  "9007199254740992.0", "9007199254740993", "''", "'a'", "'ab'",
    "'b'", "TRUE", "FALSE", "1/0"};
static const char *const values[] = {"null",
                                     "true",
                                     "false",
                                     "-1",
                                     "0",
                                     "0.5",
                                     "1",
                                     "1.2",
                                     "1.5",
                                     "1.7",
                                     "2.0",
                                     "3",
                                     "9007199254740992",
                                     "9007199254740993",
                                     "1e17",
                                     "\"\"",
                                     "\"A\"",
                                     "\"a\"",
                                     "\"aa\"",
                                     "\"ab\"",
                                     "\"abb\"",
                                     "\"ac\"",
                                     "\"b\"",
                                     "\"bb\"",
                                     "\"c\"",
                                     "[]",
                                     "[1,\"a\"]",
                                     "{}"};

/* In a form, @ is an attribute, # a constant and ? a condition. */
static void write_condition(struct buffer *out, struct random *random, int depth)
{
    static const char *const joins[] = {"? AND ?", "? AND ?", "(? OR ?)", "NOT (?)"};
    static const char *const clauses[] = {"@ = #",
                                          "@ <> #",
                                          "@ < #",
                                          "# <= @",
                                          "@ > #",
                                          "@ < @",
                                          "@",
                                          "@ BETWEEN # AND #",
                                          "# BETWEEN @ AND @",
                                          "@ IN (#, #)",
                                          "@ NOT IN (#, @)",
                                          "# IN @",
                                          "@ IN @",
                                          "@ IS NULL",
                                          "@ IS NOT NULL",
                                          "@ LIKE 'a%'",
                                          "@ NOT LIKE 'a%'",
                                          "@ LIKE 'ab'",
                                          "@ LIKE 'a_'",
                                          "@ LIKE '%b'",
                                          "@ + # > #",
                                          "-@ IS NULL",
                                          "(@ < #) = #",
                                          "(@ = #) IS NULL"};
    for (const char *form = depth > 0 ? PICK(random, joins) : PICK(random, clauses); *form != '\0';
         form++) {
        if (*form == '?') {
            write_condition(out, random, depth - 1 - (int)random_below(random, 2));
        } else if (*form == '@') {
            buffer_append_text(out, random_below(random, 3) == 0 ? "y" : "x");
        } else if (*form == '#') {
            buffer_append_text(out, PICK(random, constants));
        } else {
            buffer_append_u8(out, (uint8_t)*form);
        }
    }
}

static struct value value_of_pair(const void *pair, uint32_t attribute)
{
    return ((const struct value *)pair)[attribute];
}

static bool matches_some_pair(const struct filter *filter, const struct value *samples)
{
    for (size_t i = 0; i < COUNT_OF(values) * COUNT_OF(values); i++) {
        struct value pair[] = {samples[i % COUNT_OF(values)], samples[i / COUNT_OF(values)]};
        if (expression_truth(filter->root, &(struct attribute_source){value_of_pair, pair}) ==
            TRUTH_TRUE) {
            return true;
        }
    }
    return false;
}

TEST(random_filters_raise_no_false_alarm)
{
    struct event_builder *builders[COUNT_OF(values)];
    struct value samples[COUNT_OF(values)];
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        buffer_clear(&text);
        buffer_print(&text, "{\"v\":%s}", values[i]);
        builders[i] = event_builder_new();
        struct event event = event_from_json(builders[i], buffer_text(&text));
        samples[i] = event_find(&event, bytes_from_text("v"));
    }
    struct random random = {1};
    int alarms = 0;
    for (int round = 0; round < 10000; round++) {
        buffer_clear(&text);
        write_condition(&text, &random, round % 5);
        struct filter *filter = parse(buffer_text(&text));
        if (filter_never_matches(filter, &text)) {
            alarms++;
            if (matches_some_pair(filter, samples)) {
                fail_msg("false alarm: %s", buffer_text(&text));
            }
        }
        filter_free(filter);
    }
    assert_in_range(alarms, 1000, 9000);
    buffer_release(&text);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        event_builder_free(builders[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_clauses_in_conflict_are_named),
        cmocka_unit_test(one_clause_can_be_enough),
        cmocka_unit_test(types_nulls_lists_and_prefixes_conflict),
        cmocka_unit_test(the_narrowest_gap_is_no_conflict),
        cmocka_unit_test(random_filters_raise_no_false_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
