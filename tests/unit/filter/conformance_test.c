/* The selector tests of other brokers, which are not part of this repository. */
#include <jansson.h>
#include <stdio.h>

#include "proto/filter/explain.h"
#include "tests/unit/filter/support.h"

#define CASES_FILE "../shared/data/selector_cases.jsonl"

static bool passes(const json_t *row, struct event_builder *builder)
{
    const json_t *expected = json_object_get(row, "expect");
    struct filter *filter;
    enum status status =
        filter_parse(bytes_from_text(json_string_value(json_object_get(row, "filter"))),
                     &LIMITS_DEFAULT, &filter, NULL);
    if (status != STATUS_OK) {
        return status == STATUS_INVALID && json_is_string(expected);
    }
    char *json = json_dumps(json_object_get(row, "event"), 0);
    struct event event = event_from_json(builder, json);
    struct buffer out = {0};
    bool matches = filter_matches(filter, &event);
    bool is_right = json_is_boolean(expected) && matches == json_is_true(expected) &&
                    filter_explain(filter, &event, &out) == matches &&
                    !(matches && filter_never_matches(filter, &out));
    buffer_release(&out);
    free(json);
    filter_free(filter);
    return is_right;
}

TEST(every_selector_case_passes)
{
    FILE *file = fopen(CASES_FILE, "r");
    if (file == NULL) {
        print_message("%s is absent\n", CASES_FILE);
        skip();
        return;
    }
    struct event_builder *builder = event_builder_new();
    int passed = 0;
    for (json_t *row; (row = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)) != NULL;) {
        if (passes(row, builder)) {
            passed++;
        } else {
            print_error("wrong: %s\n", json_string_value(json_object_get(row, "filter")));
        }
        json_decref(row);
    }
    event_builder_free(builder);
    fclose(file);
    assert_int_equal(passed, 477);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_selector_case_passes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
