/* The oracle's search against the plain evaluation of every pair. */
#include "bench/run/finder.h"

#include "proto/base/random.h"
#include "proto/filter/evaluate.h"
#include "proto/formats/json.h"
#include "tests/unit/testing.h"

#define PICK(random, words) (words)[random_below((random), COUNT_OF(words))]

static const char *const names[] = {"a", "b", "c", "nowhere"};

static void add_event(struct tape *tape, struct event_builder *builder, struct random *random)
{
    static const char *const values[] = {
        "0",    "1",     "1.0",  "2.5", "-3",    "9007199254740993",
        "true", "false", "null", "[1]", "\"x\"", "\"\""};
    struct buffer text = {0};
    for (size_t i = 0; i < 3; i++) {
        buffer_print(&text, "%c\"%s\": %s", i == 0 ? '{' : ',', names[i], PICK(random, values));
    }
    buffer_append_text(&text, "}");
    struct event event;
    assert_ok(json_read_event(buffer_bytes(&text), &LIMITS_DEFAULT, builder, NULL));
    assert_ok(event_builder_finish(builder, &event, NULL));
    tape_add(tape, &event);
    buffer_release(&text);
}

static void write_condition(struct buffer *text, struct random *random, int depth)
{
    static const char *const joints[] = {" AND ", " AND ", " OR ", " AND NOT "};
    static const char *const tests[] = {"= 1",
                                        "<> 1",
                                        "< 1",
                                        "<= 1.0",
                                        "> 0",
                                        ">= 2.5",
                                        "= TRUE",
                                        "> 9007199254740992",
                                        "= 'x'",
                                        "< 'x'",
                                        ">= ''",
                                        "BETWEEN 0 AND 2.5",
                                        "BETWEEN 2 AND 1",
                                        "NOT BETWEEN 0 AND 1",
                                        "IN (1, 1.0, -3)",
                                        "IN ('x', '')",
                                        "IS NULL",
                                        "LIKE 'x%'",
                                        "= b",
                                        "+ 1 > 1"};
    if (depth == 0 || random_below(random, 4) == 0) {
        buffer_print(text, "%s ", PICK(random, names));
        buffer_append_text(text, PICK(random, tests));
        return;
    }
    buffer_append_text(text, "(");
    for (uint64_t left = 2 + random_below(random, 2); left > 0; left--) {
        write_condition(text, random, depth - 1);
        buffer_append_text(text, left > 1 ? PICK(random, joints) : ")");
    }
}

static size_t compare_on(struct finder *finder, const struct deck *deck, const char *text)
{
    struct filter *filter;
    assert_ok(filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &filter, NULL));
    size_t count;
    const uint32_t *found = finder_find(finder, filter, &count);
    uint8_t *times = calloc(deck->events.count, 1);
    for (size_t i = 0; i < count; i++) {
        times[found[i]]++;
    }
    for (size_t i = 0; i < deck->events.count; i++) {
        if (times[i] != filter_matches(filter, &deck->events.items[i])) {
            fail_msg("%s found event %zu %d times", text, i, times[i]);
        }
    }
    free(times);
    filter_free(filter);
    return count;
}

TEST(it_finds_what_plain_evaluation_does)
{
    struct random random = {1};
    struct tape tape = {0};
    struct event_builder *builder = event_builder_new();
    for (int i = 0; i < 120; i++) {
        add_event(&tape, builder, &random);
    }
    tape_finish(&tape);
    struct deck deck = deck_of(&tape);
    struct finder *finder = finder_new(&deck);
    assert_int_equal(compare_on(finder, &deck, ""), deck.events.count);
    size_t matches = 0;
    for (int i = 0; i < 2000; i++) {
        struct buffer text = {0};
        write_condition(&text, &random, i % 4);
        matches += compare_on(finder, &deck, buffer_text(&text));
        buffer_release(&text);
    }
    assert_true(matches > 10000);
    finder_free(finder);
    deck_release(&deck);
    event_builder_free(builder);
    tape_release(&tape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_finds_what_plain_evaluation_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
