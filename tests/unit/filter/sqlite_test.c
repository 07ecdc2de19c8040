/* Random filters over random rows, with SQLite as the oracle for all three truth values.
 *
 * Types always agree, since SQLite orders values of different types. Its integer division and its
 * remainder of doubles differ by design, so a quotient is made a double on both
 * sides, and the second is left out. */
#include <sqlite3.h>

#include "tests/unit/filter/support.h"

enum {
    ROWS = 48,
    FILTERS = 4000,
    PATTERNS = 6000
};

struct writer {
    struct random random;
    struct buffer ours;
    struct buffer theirs;
};

/* In a form, C is a condition, N a number, I a small integer, T a text and P a pattern, each after
 * a #. What is in braces is for SQLite alone. The first few forms of each have no parts. */
static const char *const conditions[] = {"b",
                                         "TRUE",
                                         "false",
                                         "#N = #N",
                                         "#N <> #N",
                                         "#N != #N",
                                         "#N < #N",
                                         "#N <= #N",
                                         "#N > #N",
                                         "#N >= #N",
                                         "#T = #T",
                                         "#T < #T",
                                         "#T >= #T",
                                         "#N BETWEEN #N AND #N",
                                         "#T not between #T and #T",
                                         "#N IN (#N, #N, #N)",
                                         "#T NOT IN (#T, #T)",
                                         "#T LIKE #P",
                                         "#T NOT LIKE #P ESCAPE '!'",
                                         "#N IS NULL",
                                         "#T IS NOT NULL",
                                         "(#C) IS NULL",
                                         "(#C) = (#C)",
                                         "NOT #C",
                                         "NOT (#C)",
                                         "#C AND #C",
                                         "#C OR #C",
                                         "(#C OR #C) AND #C",
                                         "#C AND #C OR #C"};
static const char *const numbers[] = {"x",
                                      "y",
                                      "i",
                                      "0",
                                      "2",
                                      "-1",
                                      "2.5",
                                      ".1",
                                      "3e0",
                                      "9007199254740993",
                                      "9223372036854775807",
                                      "-9223372036854775808",
                                      "#N + #N",
                                      "#N - #N",
                                      "#N * #N",
                                      "(#N)",
                                      "-(#N)",
                                      "- -x",
                                      "(#I{ * 1.0} / #I + 0.0)",
                                      "(x{ * 1.0} / .5)",
                                      "#I"};
static const char *const integers[] = {"i", "0", "3", "-2", "(#I % #I)", "(#I - #I)"};
static const char *const texts[] = {"s", "t", "''", "'a'", "'aé'", "'a''b'", "'B'"};
static const char *const patterns[] = {"''",    "'%'",   "'a%'",  "'%b'",   "'_'",  "'a_'",
                                       "'%é%'", "'_%_'", "'a!%'", "'%!_%'", "'A%'", "'%a%b%'"};

static void write_form(struct writer *writer, const char *form, int depth);

static void write_part(struct writer *writer, char type, int depth)
{
    static const struct {
        char type;
        const char *const *forms;
        size_t leaves;
        size_t count;
    } parts[] = {{'C', conditions, 3, COUNT_OF(conditions)},
                 {'N', numbers, 12, COUNT_OF(numbers)},
                 {'I', integers, 4, COUNT_OF(integers)},
                 {'T', texts, COUNT_OF(texts), COUNT_OF(texts)},
                 {'P', patterns, COUNT_OF(patterns), COUNT_OF(patterns)}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].type == type) {
            size_t choices = depth > 0 ? parts[i].count : parts[i].leaves;
            write_form(writer, parts[i].forms[random_below(&writer->random, choices)], depth - 1);
        }
    }
}

static void write_form(struct writer *writer, const char *form, int depth)
{
    for (bool is_ours = true; *form != '\0'; form++) {
        if (*form == '#') {
            write_part(writer, *++form, depth);
        } else if (*form == '{' || *form == '}') {
            is_ours = *form == '}';
        } else {
            buffer_append(&writer->ours, bytes_of(form, is_ours));
            buffer_append(&writer->theirs, bytes_of(form, 1));
        }
    }
}

static sqlite3 *open_database(void)
{
    sqlite3 *database;
    assert_int_equal(sqlite3_open(":memory:", &database), SQLITE_OK);
    assert_int_equal(
        sqlite3_exec(database,
                     "PRAGMA case_sensitive_like = 1; CREATE TABLE rows(x, y, i, s, t, b)", NULL,
                     NULL, NULL),
        SQLITE_OK);
    return database;
}

static sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    }
    return statement;
}

static enum truth next_truth(sqlite3_stmt *statement)
{
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    if (sqlite3_column_type(statement, 0) == SQLITE_NULL) {
        return TRUTH_UNKNOWN;
    }
    return sqlite3_column_int(statement, 0) != 0 ? TRUTH_TRUE : TRUTH_FALSE;
}

/* Both sides read the row from the same JSON. */
static struct event add_row(sqlite3 *database, struct random *random, struct event_builder *builder)
{
    static const char *const reals[] = {"null",
                                        "0",
                                        "-0.0",
                                        "2",
                                        "2.5",
                                        "3.0",
                                        "-1",
                                        "0.1",
                                        "1e300",
                                        "9007199254740992.0",
                                        "9007199254740993",
                                        "9223372036854775807",
                                        "-9223372036854775807"};
    static const char *const smalls[] = {"null", "0", "1", "-1", "2", "7", "-12"};
    static const char *const words[] = {"null",   "\"\"",    "\"a\"", "\"ab\"",  "\"aé\"",
                                        "\"a%\"", "\"a'b\"", "\"B\"", "\"é_b\"", "\"🥕\""};
    static const char *const booleans[] = {"null", "true", "false"};
    struct buffer json = {0};
    buffer_print(&json, "{\"x\":%s", PICK(random, reals));
    buffer_print(&json, ",\"y\":%s", PICK(random, reals));
    buffer_print(&json, ",\"i\":%s", PICK(random, smalls));
    buffer_print(&json, ",\"s\":%s", PICK(random, words));
    buffer_print(&json, ",\"b\":%s", PICK(random, booleans));
    buffer_print(&json, ",\"%c\":", random_below(random, 4) == 0 ? 'u' : 't');
    buffer_print(&json, "%s}", PICK(random, words));
    sqlite3_stmt *insert =
        prepare(database, "INSERT INTO rows SELECT json_extract(?1, '$.x'), json_extract(?1, "
                          "'$.y'), json_extract(?1, '$.i'), json_extract(?1, '$.s'), "
                          "json_extract(?1, '$.t'), json_extract(?1, '$.b')");
    sqlite3_bind_text(insert, 1, buffer_text(&json), -1, SQLITE_STATIC);
    assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
    sqlite3_finalize(insert);
    struct event event = event_from_json(builder, buffer_text(&json));
    buffer_release(&json);
    return event;
}

TEST(random_filters_agree_with_sqlite)
{
    sqlite3 *database = open_database();
    struct writer writer = {.random = {1}};
    struct event_builder *builders[ROWS];
    struct event events[ROWS];
    for (int row = 0; row < ROWS; row++) {
        builders[row] = event_builder_new();
        events[row] = add_row(database, &writer.random, builders[row]);
    }
    int counts[TRUTH_TRUE + 1] = {0};
    for (int round = 0; round < FILTERS; round++) {
        buffer_clear(&writer.ours);
        buffer_clear(&writer.theirs);
        write_form(&writer, "{SELECT }#C{ FROM rows ORDER BY rowid}", 1 + round % 6);
        struct filter *filter = parse(buffer_text(&writer.ours));
        sqlite3_stmt *select = prepare(database, buffer_text(&writer.theirs));
        for (int row = 0; row < ROWS; row++) {
            enum truth expected = next_truth(select);
            counts[expected]++;
            if (truth_for_event(filter, &events[row]) != expected) {
                fail_msg("row %d differs for %s", row, buffer_text(&writer.ours));
            }
        }
        sqlite3_finalize(select);
        filter_free(filter);
    }
    assert_true(MIN(MIN(counts[0], counts[1]), counts[2]) > ROWS * FILTERS / 20);
    for (int row = 0; row < ROWS; row++) {
        event_builder_free(builders[row]);
    }
    buffer_release(&writer.ours);
    buffer_release(&writer.theirs);
    sqlite3_close(database);
}

/* Writes 'text' LIKE 'pattern'. The pattern is the text with parts turned into wildcards, and now
 * and then a wrong letter, so that even long ones match about as often as not. */
static void write_like(struct buffer *out, struct random *random, uint64_t length)
{
    static const char *const letters[] = {"a", "a", "a", "b", "é", "€", "🥕"};
    struct buffer pattern = {0};
    uint64_t skipped = 0;
    buffer_append_text(out, "'");
    for (uint64_t i = 0; i < length; i++) {
        const char *letter = PICK(random, letters);
        buffer_append_text(out, letter);
        if (random_below(random, length) < 3) {
            buffer_append_text(&pattern, "%");
            skipped = random_below(random, 1 + length / 4);
        }
        if (skipped > 0) {
            skipped--;
        } else if (random_below(random, length) == 0) {
            append_repeated(&pattern, PICK(random, letters), random_below(random, 3));
        } else {
            buffer_append_text(&pattern, random_below(random, 3) == 0 ? "_" : letter);
        }
    }
    buffer_print(out, "' LIKE '%s'", buffer_text(&pattern));
    buffer_release(&pattern);
}

TEST(random_patterns_agree_with_sqlite)
{
    sqlite3 *database = open_database();
    struct random random = {2};
    struct buffer sql = {0};
    int matches = 0;
    for (int round = 0; round < PATTERNS; round++) {
        buffer_clear(&sql);
        buffer_append_text(&sql, "SELECT ");
        write_like(&sql, &random, random_below(&random, round % 2 == 0 ? 10 : 500));
        struct filter *filter = parse(buffer_text(&sql) + strlen("SELECT "));
        sqlite3_stmt *select = prepare(database, buffer_text(&sql));
        enum truth expected = next_truth(select);
        if (expression_truth(filter->root, NULL) != expected) {
            fail_msg("%s differs", buffer_text(&sql));
        }
        matches += expected == TRUTH_TRUE;
        sqlite3_finalize(select);
        filter_free(filter);
    }
    assert_in_range(matches, PATTERNS / 5, PATTERNS * 4 / 5);
    buffer_release(&sql);
    sqlite3_close(database);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_filters_agree_with_sqlite),
        cmocka_unit_test(random_patterns_agree_with_sqlite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
