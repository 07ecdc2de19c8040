/* The limits, and inputs at them that would take too long or too much if the cost were not linear.
 */
#include "proto/filter/explain.h"
#include "tests/unit/filter/support.h"

/* Parses, evaluates and explains `text`, and clears it. */
static enum status run(struct buffer *text, const struct limits *limits, struct error *error)
{
    struct filter *filter;
    enum status status = filter_parse(buffer_bytes(text), limits, &filter, error);
    if (status == STATUS_OK) {
        assert_in_range(filter->arena.held_bytes, 1, 4 * KIB + 200 * text->size);
        struct event_builder *builder = event_builder_new();
        struct event event = event_from_json(builder, "{\"x\":1}");
        buffer_clear(text);
        assert_int_equal(filter_explain(filter, &event, text), filter_matches(filter, &event));
        filter_never_matches(filter, text);
        assert_in_range(text->size, 1, 4 * KIB);
        event_builder_free(builder);
        filter_free(filter);
    }
    buffer_release(text);
    return status;
}

static enum status run_nested(const char *open, const char *close, size_t depth,
                              const struct limits *limits, struct error *error)
{
    struct buffer text = {0};
    append_repeated(&text, open, depth);
    buffer_append_text(&text, "y");
    append_repeated(&text, close, depth);
    return run(&text, limits, error);
}

TEST(size_is_limited)
{
    struct error error;
    for (size_t extra = 0; extra < 2; extra++) {
        struct buffer text = {0};
        append_repeated(&text, "x", 64 * KIB + extra);
        assert_int_equal(run(&text, &LIMITS_DEFAULT, &error),
                         extra == 0 ? STATUS_OK : STATUS_LIMIT);
    }
    assert_contains(error.message, "max-filter-size is 65536");
}

TEST(depth_is_limited_however_it_is_reached)
{
    static const char *const nests[][2] = {
        {"(", ")"},
        {"NOT ", ""},
        {"NOT (", ")"},
        {"x IN (", ")"},
        {"y OR y AND NOT (x) NOT BETWEEN 1 AND 1 + 2 * -(", ")"}};
    for (size_t i = 0; i < COUNT_OF(nests); i++) {
        const char *open = nests[i][0];
        const char *close = nests[i][1];
        struct error error;
        assert_ok(run_nested(open, close, 128, &LIMITS_DEFAULT, &error));
        assert_int_equal(run_nested(open, close, 129, &LIMITS_DEFAULT, &error), STATUS_LIMIT);
        assert_contains(error.message, "max-filter-depth");
        assert_ok(run_nested(open, close, FILTER_DEPTH_CEILING, &LIMITS_CEILING, &error));
        assert_int_equal(run_nested(open, close, 100000, &LIMITS_CEILING, &error), STATUS_LIMIT);
    }
}

TEST(long_chains_are_not_deep)
{
    static const char *const links[] = {"(x = 2) OR ", "NOT x AND ", "x+", "x*", "x-", "-", "x."};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        struct buffer text = {0};
        append_repeated(&text, links[i], 60000 / strlen(links[i]));
        buffer_append_text(&text, "y = 7");
        assert_ok(run(&text, &LIMITS_DEFAULT, NULL));
    }
}

TEST(many_paths_are_numbered_once_each)
{
    enum {
        PATHS = 50000
    };
    struct buffer text = {0};
    for (int i = 0; i < 2 * PATHS; i++) {
        buffer_print(&text, "%sa%d", i == 0 ? "" : " AND ", i % PATHS);
    }
    struct filter *filter;
    assert_ok(filter_parse(buffer_bytes(&text), &LIMITS_CEILING, &filter, NULL));
    assert_int_equal(filter->path_count, PATHS);
    for (uint32_t i = 0; i < 2 * PATHS; i++) {
        assert_int_equal(filter->root->operands[i]->attribute, i % PATHS);
    }
    assert_true(bytes_equal(filter->paths[PATHS - 1], bytes_from_text("a49999")));
    filter_free(filter);
    assert_ok(run(&text, &LIMITS_CEILING, NULL));
}

TEST(like_does_not_backtrack)
{
    static const char *const parts[] = {"%a", "%_", "a", "a_"};
    struct buffer subject = {0};
    append_repeated(&subject, "a", 200000);
    buffer_append_text(&subject, "b");
    struct event_builder *builder = event_builder_new();
    event_builder_set(builder, bytes_from_text("s"), value_string(buffer_bytes(&subject)));
    struct event event;
    assert_ok(event_builder_finish(builder, &event, NULL));
    for (size_t i = 0; i < 2 * COUNT_OF(parts); i++) {
        struct buffer text = {0};
        buffer_append_text(&text, "s LIKE '%");
        append_repeated(&text, parts[i / 2], 2000);
        buffer_append_text(&text, i % 2 == 0 ? "b%'" : "c%'");
        struct filter *filter = parse(buffer_text(&text));
        assert_int_equal(filter_matches(filter, &event), i % 2 == 0);
        filter_free(filter);
        buffer_release(&text);
    }
    event_builder_free(builder);
    buffer_release(&subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_is_limited),
        cmocka_unit_test(depth_is_limited_however_it_is_reached),
        cmocka_unit_test(long_chains_are_not_deep),
        cmocka_unit_test(many_paths_are_numbered_once_each),
        cmocka_unit_test(like_does_not_backtrack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
