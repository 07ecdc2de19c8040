/* Random filters over the whole language, against random events of mixed types. Both draw on few
 * values, most of them at some edge, so that ties are common. */
#include <math.h>

#include "proto/base/number.h"
#include "tests/unit/index/trial.h"

#define LONG "0123456789abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const char *const paths[] = {"a",   "a",     "b",    "b",    "c",         "d",
                                    "o.a", "o.o.b", "t[0]", "t[1]", "t[1].a[0]", "t"};
static const char *const keys[] = {"a", "a", "b",   "b",   "c",    "d", "o",
                                   "o", "t", "o.a", "o.b", "t[1]", ""};
static const char *const comparisons[] = {"=", "=", "<>", "<", "<=", ">", ">="};

static const int64_t integers[] = {0,
                                   1,
                                   -1,
                                   2,
                                   3,
                                   5,
                                   30,
                                   16777217,
                                   (1LL << 53) - 1,
                                   1LL << 53,
                                   (1LL << 53) + 1,
                                   (1LL << 53) + 2,
                                   -(1LL << 53) - 1,
                                   -(1LL << 53),
                                   INT64_MAX,
                                   INT64_MAX - 1,
                                   INT64_MIN,
                                   INT64_MIN + 1};
/* The last three cannot be written in a filter. */
static const double reals[] = {0.0,
                               -0.0,
                               0.1,
                               2.5,
                               3.0,
                               30.0,
                               5e-324,
                               -5e-324,
                               0.1F, /* A record stores what a float can hold as one. */
                               0x1p-149,
                               0x1p-150,
                               0x1.fffffep127,
                               0x1.fffffe0000001p127,
                               0x1p53,
                               0x1p63,
                               -0x1p63,
                               0x1p64,
                               1.7976931348623157e308,
                               -1e300,
                               INFINITY,
                               -INFINITY,
                               NAN};
static const char *const texts[] = {"",
                                    "a",
                                    "ab",
                                    "aba",
                                    "abc",
                                    "b",
                                    "5",
                                    "é",
                                    "aé",
                                    "abcdef",
                                    "abcdefg",
                                    "abcdefgh",
                                    "2023-04-01",
                                    "2023-04-01T10:00:00.000Z",
                                    "2023-04-01T10:00:00.001Z",
                                    "2023-04-02",
                                    LONG,
                                    (LONG "!"),
                                    (LONG LONG),
                                    ("!" LONG)};
static const char *const patterns[] = {"",
                                       "%",
                                       "a",
                                       "a%",
                                       "ab%",
                                       "%a",
                                       "%bc",
                                       "a%a",
                                       "ab%ba",
                                       "%b%",
                                       "_",
                                       "a_",
                                       "_%",
                                       "a_c%",
                                       "%é",
                                       "abcdefgh%",
                                       "2023-04-01%",
                                       "%Z",
                                       (LONG "%"),
                                       (LONG "!%"),
                                       ("%" LONG),
                                       ("%!" LONG),
                                       (LONG "%" LONG)};

static bool one_in(struct trial *trial, uint64_t count)
{
    return random_below(&trial->random, count) == 0;
}

static void write_literal(struct trial *trial, uint64_t kind)
{
    struct random *random = &trial->random;
    if (kind < 2) {
        number_write_integer(&trial->text, PICK(random, integers));
    } else if (kind < 3) {
        number_write_double(&trial->text, reals[random_below(random, COUNT_OF(reals) - 3)]);
    } else if (kind < 5) {
        buffer_print(&trial->text, "'%s'", PICK(random, texts));
    } else {
        buffer_append_text(&trial->text, one_in(trial, 2) ? "TRUE" : "FALSE");
    }
}

static void write_path(struct trial *trial)
{
    buffer_append_text(&trial->text, PICK(&trial->random, paths));
}

/* Mostly an attribute, or mostly a literal of `kind`. */
static void write_operand(struct trial *trial, bool is_subject, uint64_t kind)
{
    if (kind < 3 && one_in(trial, 12)) {
        buffer_append_text(&trial->text, one_in(trial, 4) ? "-(" : "(");
        write_operand(trial, is_subject, kind);
        buffer_print(&trial->text, " %c ", "+-*/%"[random_below(&trial->random, 5)]);
        write_operand(trial, false, kind);
        buffer_append_text(&trial->text, ")");
    } else if (is_subject != one_in(trial, 12)) {
        write_path(trial);
    } else {
        write_literal(trial, kind);
    }
}

static void write_items(struct trial *trial, uint64_t kind)
{
    const char *before = "IN (";
    do {
        buffer_append_text(&trial->text, before);
        write_operand(trial, false, one_in(trial, 8) ? random_below(&trial->random, 6) : kind);
        before = ", ";
    } while (!one_in(trial, 3));
    buffer_append_text(&trial->text, ")");
}

static void write_test(struct trial *trial)
{
    struct buffer *text = &trial->text;
    uint64_t kind = random_below(&trial->random, 6);
    uint64_t shape = random_below(&trial->random, 12);
    const char *negation = one_in(trial, 3) ? " NOT " : " ";
    if (shape == 0) {
        write_operand(trial, true, 5);
        return;
    }
    write_operand(trial, shape != 1, shape == 2 ? 3 : kind);
    if (shape == 1) {
        buffer_print(text, "%sIN %s", negation, one_in(trial, 4) ? "o.a" : "t");
    } else if (shape == 2) {
        buffer_print(text, "%sLIKE '%s'", negation, PICK(&trial->random, patterns));
    } else if (shape == 3) {
        buffer_print(text, " IS%sNULL", negation);
    } else if (shape < 6) {
        buffer_append_text(text, negation);
        write_items(trial, kind);
    } else if (shape < 8) {
        buffer_print(text, "%sBETWEEN ", negation);
        write_operand(trial, false, kind);
        buffer_append_text(text, " AND ");
        write_operand(trial, false, kind);
    } else {
        buffer_print(text, " %s ", PICK(&trial->random, comparisons));
        write_operand(trial, false, kind);
    }
}

static void write_condition(struct trial *trial, int depth)
{
    if (depth == 0 || one_in(trial, 4)) {
        write_test(trial);
        return;
    }
    const char *joint = one_in(trial, 2) ? " AND " : " OR ";
    buffer_append_text(&trial->text, one_in(trial, 4) ? "NOT (" : "(");
    write_condition(trial, depth - 1);
    do {
        buffer_append_text(&trial->text, joint);
        write_condition(trial, depth - 1);
    } while (one_in(trial, 3));
    buffer_append_text(&trial->text, ")");
}

static void put_members(struct trial *trial, int depth);

static void put_value(struct trial *trial, int depth, bool wants_container)
{
    struct random *random = &trial->random;
    struct event_builder *builder = trial->builder;
    if (depth > 0 && wants_container) {
        bool is_list = one_in(trial, 2);
        event_builder_open(builder, is_list ? VALUE_LIST : VALUE_OBJECT);
        while (is_list && !one_in(trial, 6)) {
            put_value(trial, depth - 1, one_in(trial, 6));
        }
        if (!is_list) {
            put_members(trial, depth - 1);
        }
        event_builder_close(builder);
        return;
    }
    struct value values[] = {value_null(),
                             value_boolean(one_in(trial, 2)),
                             value_integer(PICK(random, integers)),
                             value_integer(PICK(random, integers)),
                             value_double(PICK(random, reals)),
                             value_string(bytes_from_text(PICK(random, texts))),
                             value_string(bytes_from_text(PICK(random, texts)))};
    event_builder_put(builder, PICK(random, values));
}

/* Keys repeat, and some are paths themselves. */
static void put_members(struct trial *trial, int depth)
{
    for (uint64_t left = random_below(&trial->random, 4 * (uint64_t)depth + 4); left > 0; left--) {
        const char *key = PICK(&trial->random, keys);
        event_builder_key(trial->builder, bytes_from_text(key));
        put_value(trial, depth, (key[0] == 'o' || key[0] == 't') != one_in(trial, 8));
    }
}

static size_t check_events(struct trial *trial, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        event_builder_clear(trial->builder);
        put_members(trial, 3);
        trial_add_built(trial);
    }
    return trial_check(trial);
}

static void insert_filters(struct trial *trial, size_t count, int depth)
{
    for (size_t i = 0; i < count; i++) {
        write_condition(trial, depth);
        trial_insert(trial);
    }
}

TEST(small_indexes_equal_plain_evaluation)
{
    size_t matches = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        struct trial *trial = trial_new(seed);
        for (int round = 0; round < 4; round++) {
            trial->stages = one_in(trial, 2);
            insert_filters(trial, 1 + random_below(&trial->random, 40), (int)(seed % 5));
            matches += check_events(trial, 1 + random_below(&trial->random, 100));
            trial_remove_any(trial, trial->live_count / 2);
        }
        trial_free(trial);
    }
    assert_true(matches > 10000);
}

TEST(a_large_index_equals_plain_evaluation_as_it_grows_and_shrinks)
{
    struct trial *trial = trial_new(100);
    for (int round = 0; round < 4; round++) {
        trial->stages = round != 2;
        insert_filters(trial, 7000, 1 + round % 2);
        assert_true(check_events(trial, 40) > 0);
        trial_remove_any(trial, trial->live_count / 4);
    }
    while (trial->live_count > 100) {
        trial_remove_any(trial, trial->live_count * 2 / 3);
        assert_true(check_events(trial, 40) > 0);
    }
    trial_free(trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_indexes_equal_plain_evaluation),
        cmocka_unit_test(a_large_index_equals_plain_evaluation_as_it_grows_and_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
