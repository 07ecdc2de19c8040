/* Random filters over the whole language, against random events of mixed types. They and the cuts
 * draw on few values, most of them at some edge, so that ties are common. */
#include <math.h>

#include "proto/base/number.h"
#include "proto/cubes/tree.h"
#include "proto/filter/evaluate.h"
#include "tests/unit/cubes/support.h"

#define BIG (1LL << 53)

static const char *const paths[] = {"a", "a", "a", "b", "b", "o.a", "t[0]", "t[1].a"};
static const char *const keys[] = {"a", "a", "a", "b", "b", "o", "t", "o.a", "t[0]", ""};
static const char *const comparisons[] = {"=", "<>", "<", "<=", ">", ">="};
static const char *const texts[] = {"", "a", "ab", "30", "é"};
static const int64_t integers[] = {0,       -1,   30,       BIG - 1,   BIG,           BIG + 1,
                                   BIG + 3, -BIG, -BIG - 1, INT64_MAX, INT64_MAX - 1, INT64_MIN};
/* The last three cannot be written in a filter. */
static const double reals[] = {0.0,        -0.0,   5e-324,  -5e-324,  30.0,      0x1p53,
                               0x1p53 + 4, 0x1p63, -0x1p63, INFINITY, -INFINITY, NAN};

static void write_literal(struct random *random, struct buffer *text)
{
    uint64_t kind = random_below(random, 8);
    if (kind < 3) {
        number_write_integer(text, PICK(random, integers));
    } else if (kind < 5) {
        number_write_double(text, reals[random_below(random, COUNT_OF(reals) - 3)]);
    } else if (kind < 7) {
        buffer_print(text, "'%s'", PICK(random, texts));
    } else {
        buffer_append_text(text, random_below(random, 2) ? "TRUE" : "FALSE");
    }
}

/* In a form, C is a condition, @ a path, # a literal, ? a comparison and ! an optional NOT. The
 * first four have conditions within them. */
static const char *const forms[] = {"(C AND C)",
                                    "(C OR C)",
                                    "NOT (C)",
                                    "(C) IS !NULL",
                                    "@ ? #",
                                    "@ ? #",
                                    "# ? @",
                                    "@ ? @",
                                    "@ !BETWEEN # AND #",
                                    "# !BETWEEN @ AND @",
                                    "@ !BETWEEN # AND @",
                                    "@ !IN (#, #, #)",
                                    "@ !IN (#, @)",
                                    "# !IN (@, @)",
                                    "@ !IN t",
                                    "@ !LIKE 'a%'",
                                    "@ IS !NULL",
                                    "@",
                                    "-@ ? 0",
                                    "@ + 1 ? 30",
                                    "@ ? 29 + 1"};

static void write_condition(struct random *random, struct buffer *text, int depth)
{
    const char *form =
        forms[depth > 0 ? random_below(random, 5) : 4 + random_below(random, COUNT_OF(forms) - 4)];
    for (; *form != '\0'; form++) {
        if (*form == 'C') {
            write_condition(random, text, depth - 1);
        } else if (*form == '#') {
            write_literal(random, text);
        } else if (*form == '@' || *form == '?') {
            buffer_append_text(text,
                               *form == '@' ? PICK(random, paths) : PICK(random, comparisons));
        } else if (*form == '!') {
            buffer_append_text(text, random_below(random, 2) ? "NOT " : "");
        } else {
            buffer_append_u8(text, (uint8_t)*form);
        }
    }
}

/* The parser refuses some mixtures of kinds. */
static void write_filter(struct random *random, struct buffer *text)
{
    struct filter *filter = NULL;
    do {
        buffer_clear(text);
        write_condition(random, text, (int)random_below(random, 4));
    } while (filter_parse(buffer_bytes(text), &LIMITS_DEFAULT, &filter, NULL) != STATUS_OK);
    filter_free(filter);
}

static struct value any_value(struct random *random)
{
    struct value values[6] = {value_null(), value_boolean(random_below(random, 2))};
    values[2] = values[3] = value_integer(PICK(random, integers));
    values[4] = value_double(PICK(random, reals));
    values[5] = value_string(bytes_from_text(PICK(random, texts)));
    return PICK(random, values);
}

static void build_contents(struct random *random, struct event_builder *builder, bool has_keys,
                           int depth)
{
    for (uint64_t left = random_below(random, 4 * (uint64_t)depth + 3); left > 0; left--) {
        const char *key = has_keys ? PICK(random, keys) : "o";
        if (has_keys) {
            event_builder_key(builder, bytes_from_text(key));
        }
        bool is_object = strcmp(key, "o") == 0;
        if (depth > 0 && (is_object || strcmp(key, "t") == 0) && random_below(random, 3) > 0) {
            event_builder_open(builder, is_object ? VALUE_OBJECT : VALUE_LIST);
            build_contents(random, builder, is_object, depth - 1);
            event_builder_close(builder);
        } else {
            event_builder_put(builder, any_value(random));
        }
    }
}

static void build_event(struct random *random, uint32_t position, struct event_builder *builder)
{
    (void)position;
    build_contents(random, builder, true, 2);
}

static const struct workload mixture = {write_filter, build_event, 60, 400};

struct outcome {
    size_t matched;
    size_t spared;
};

static void check(struct cubes *cubes, struct random *random, struct outcome *outcome)
{
    struct filter *filters[100];
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        filters[i] = next_filter(&mixture, random);
    }
    for (uint32_t position = 0; position < 60; position++) {
        struct event_builder *builder = event_builder_new(); /* For another table of names. */
        struct event event = next_event(&mixture, random, position, builder);
        uint32_t owner = route(cubes, &event, random_next(random)).owner;
        for (size_t i = 0; i < COUNT_OF(filters); i++) {
            bool matches = filter_matches(filters[i], &event);
            bool is_needed = cubes_need(cubes, owner, filters[i]);
            if (matches && !is_needed) {
                fail_msg("owner %u lacks %.*s", owner, BYTES_PRINT(filters[i]->text));
            }
            outcome->matched += matches;
            outcome->spared += !is_needed;
        }
        event_builder_free(builder);
    }
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        filter_free(filters[i]);
    }
}

TEST(a_planned_map_takes_each_event_to_every_filter_that_matches)
{
    struct outcome outcome = {0};
    struct cubes *previous = NULL;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct cubes *cubes = plan(&mixture, seed, 2 + (uint32_t)seed / 3, previous);
        check(cubes, &(struct random){~seed}, &outcome);
        cubes_free(previous);
        previous = cubes;
    }
    cubes_free(previous);
    assert_true(outcome.matched > 20000 && outcome.spared > 20000);
}

/* Plans favour a few cuts, so these are made blindly. */
TEST(so_does_any_cut_at_an_edge)
{
    struct outcome outcome = {0};
    struct random random = {1};
    for (int round = 0; round < 1500; round++) {
        struct value value = any_value(&random);
        struct axis axis = {bytes_from_text(PICK(&random, paths)), value_kind(&value)};
        uint64_t key = axis_key(axis.kind, &value) + random_below(&random, 2);
        struct cubes *cubes = cubes_whole(2);
        if (cubes_cut(cubes, 0, axis, key, OWNER_WIDTH)) {
            check(cubes, &random, &outcome);
        }
        cubes_free(cubes);
    }
    assert_true(outcome.matched > 100000 && outcome.spared > 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planned_map_takes_each_event_to_every_filter_that_matches),
        cmocka_unit_test(so_does_any_cut_at_an_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
