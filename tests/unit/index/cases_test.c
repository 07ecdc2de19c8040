/* Known cases: other brokers' selector tests, and faults that their users reported. */
#include <jansson.h>
#include <stdio.h>

#include "matcher/index/table.h"
#include "proto/base/must.h"
#include "tests/unit/index/trial.h"

#define CASES_FILE "../shared/data/selector_cases.jsonl"

static size_t matches_alone(const char *filter, const char *json)
{
    struct trial *trial = trial_new(1);
    trial_insert_text(trial, filter);
    size_t count = trial_check_json(trial, json);
    trial_free(trial);
    return count;
}

/* Each is tried alone, and in one index with all before it. */
static void check_selector_case(const json_t *row, struct trial *together)
{
    const char *text = json_string_value(json_object_get(row, "filter"));
    const json_t *expected = json_object_get(row, "expect");
    if (json_is_string(expected)) {
        struct filter *filter;
        assert_int_equal(filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &filter, NULL),
                         STATUS_INVALID);
        return;
    }
    char *json = json_dumps(json_object_get(row, "event"), 0);
    if (matches_alone(text, json) != json_is_true(expected)) {
        fail_msg("wrong: %s for %s", text, json);
    }
    trial_insert_text(together, text);
    trial_check_json(together, json);
    free(json);
}

TEST(every_selector_case_passes_through_the_index)
{
    FILE *file = fopen(CASES_FILE, "r");
    if (file == NULL) {
        print_message("%s is absent\n", CASES_FILE);
        skip();
        return;
    }
    struct trial *together = trial_new(1);
    size_t count = 0;
    for (json_t *row; (row = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)) != NULL; count++) {
        check_selector_case(row, together);
        json_decref(row);
    }
    trial_free(together);
    fclose(file);
    assert_int_equal(count, 477);
}

TEST(reported_faults_are_absent)
{
    static const struct {
        const char *filter;
        const char *json;
        size_t matches;
    } cases[] = {
        {"x = 30", "{\"x\": 30}", 1},
        {"x = 30", "{\"x\": 30.000}", 1},
        {"x = 30", "{\"x\": 3.0e1}", 1},
        {"key <> 'a'", "{}", 0},
        {"key NOT LIKE 'a%'", "{}", 0},
        {"a LIKE '%,c2,%'", "{\"a\": \",c1,c2,\"}", 1},
        {"a LIKE '%,c2,%'", "{\"a\": \",c1,c22,\"}", 0},
        {"age >= 30", "{\"age\": \"30\"}", 0},
        {"magg > 4", "{\"mag\": 5}", 0},
        {"net = us", "{\"net\": \"us\"}", 0},
        {"a-b = 1", "{\"a-b\": 1}", 0},
        {"", "{}", 1},
        {"x = 9007199254740993", "{\"x\": 9007199254740992}", 0},
        {"x = 9007199254740993", "{\"x\": 9007199254740993}", 1},
        {"x > 1 OR y > 1", "{\"x\": 2, \"y\": 2}", 1},
        {"x > 1e308 * 10 OR x >= 1e308 * 10", "{\"x\": 1e999}", 1},
        {"a.b = 2", "{\"a\": {\"b\": 1}, \"a.b\": 2}", 1},
        {"(a > 1) = (b > 1) AND (a > 5) IS NOT NULL", "{\"a\": 0, \"b\": 0}", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (matches_alone(cases[i].filter, cases[i].json) != cases[i].matches) {
            fail_msg("wrong: %s for %s", cases[i].filter, cases[i].json);
        }
    }
}

TEST(an_event_finds_its_one_user_among_ten_thousand)
{
    struct trial *trial = trial_new(1);
    for (int user = 0; user < 10000; user++) {
        buffer_print(&trial->text, "user_id = %d", user);
        trial_insert(trial);
    }
    assert_int_equal(trial_check_json(trial, "{\"user_id\": 30}"), 1);
    assert_int_equal(trial_check_json(trial, "{\"user_id\": 3.0e1}"), 1);
    assert_int_equal(trial_check_json(trial, "{\"user_id\": -0.0}"), 1);
    assert_int_equal(trial_check_json(trial, "{\"user_id\": 30.5}"), 0);
    assert_int_equal(trial_check_json(trial, "{\"user_id\": 10000}"), 0);
    trial_free(trial);
}

TEST(a_bulk_load_of_more_names_than_one_table_holds_finds_each)
{
    struct trial *trial = trial_new(1);
    trial->stages = true;
    for (int user = 0; user < 70000; user++) {
        buffer_print(&trial->text, "user = 'u%d'", user);
        trial_insert(trial);
    }
    assert_int_equal(trial_check_json(trial, "{\"user\": \"u7\"}"), 1);
    assert_int_equal(trial_check_json(trial, "{\"user\": \"u69999\"}"), 1);
    assert_int_equal(trial_check_json(trial, "{\"user\": \"u70000\"}"), 0);
    trial_free(trial);
}

TEST(a_table_keeps_its_keys_as_it_splits_and_empties)
{
    struct heap heap = {.alignment = 16};
    struct table table = {.seed = 1};
    size_t count = 70000;
    for (size_t key = 0; key < count; key++) {
        table_set(&table, &heap, key, (void *)(key + 1));
    }
    assert_int_equal(table.slot_count, TABLE_IS_SPLIT);
    size_t sum = 0;
    uint64_t place = 0;
    for (const struct table_slot *slot; (slot = table_next(&table, &place)) != NULL;) {
        sum += (size_t)slot->value;
    }
    assert_int_equal(sum, count * (count + 1) / 2);
    for (size_t key = 0; key < count; key++) {
        assert_ptr_equal(table_get(&table, key), key + 1);
        table_set(&table, &heap, key, NULL);
        assert_null(table_get(&table, key));
    }
    assert_int_equal(heap.held_bytes, 0);
}

TEST(removing_one_of_two_identical_filters_leaves_the_other)
{
    struct trial *trial = trial_new(1);
    uint32_t first = trial_insert_text(trial, "net = 'us'");
    trial_insert_text(trial, "net = 'us'");
    assert_int_equal(trial_check_json(trial, "{\"net\": \"us\"}"), 2);
    trial_remove(trial, first);
    assert_int_equal(trial_check_json(trial, "{\"net\": \"us\"}"), 1);
    assert_int_equal(trial_insert_text(trial, "net = 'ak'"), first);
    assert_int_equal(trial_check_json(trial, "{\"net\": \"us\"}"), 1);
    trial_free(trial);
}

TEST(filters_that_name_no_attribute_match_each_event_of_a_batch)
{
    struct trial *trial = trial_new(1);
    trial_insert_text(trial, "");
    trial_insert_text(trial, "1 = 2");
    trial_insert_text(trial, "1 < 2");
    for (int i = 0; i < 5; i++) {
        buffer_print(&trial->text, "{\"x\": %d}", i);
        trial_add_json(trial);
    }
    assert_int_equal(trial_check(trial), 10);
    trial_free(trial);
}

TEST(a_staged_filter_can_be_removed_and_its_id_used_again)
{
    struct trial *trial = trial_new(1);
    trial->stages = true;
    uint32_t first = trial_insert_text(trial, "x = 1 OR y = 1");
    uint32_t second = trial_insert_text(trial, "x = 2");
    trial_insert_text(trial, "x < 3 OR y = 1");
    trial_remove(trial, first);
    trial_remove(trial, second);
    assert_int_equal(trial_insert_text(trial, "x = 1"), second);
    assert_true(index_is_loading(trial->indexes[0]));
    assert_int_equal(trial_check_json(trial, "{\"x\": 1}"), 2);
    assert_int_equal(trial_check_json(trial, "{\"x\": 2}"), 1);
    assert_false(index_is_loading(trial->indexes[0]));
    trial_free(trial);
}

/* Stages `count` copies of one filter, and returns how many steps it takes, up to `steps_max`. */
static size_t steps_to_load(const char *text, uint32_t count, size_t steps_max)
{
    struct index *index = index_new(INDEX_KERNEL_BEST, 1);
    struct filter *filter;
    assert_ok(filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &filter, NULL));
    for (uint32_t id = 0; id < count; id++) {
        index_stage(index, id, filter);
    }
    size_t steps = 0;
    for (; steps < steps_max && index_is_loading(index); steps++) {
        index_load(index);
    }
    filter_free(filter);
    index_free(index);
    return steps;
}

TEST(a_load_goes_in_steps_even_into_one_leaf_and_may_be_given_up)
{
    assert_int_equal(steps_to_load("", 100, SIZE_MAX), 1);
    assert_in_range(steps_to_load("", 140000, SIZE_MAX), 8, 16);
    assert_int_equal(steps_to_load("x IN (1, 2, 3, 4)", 20000, 2), 2);
    assert_int_equal(steps_to_load("x IN (1, 2, 3, 4)", 20000, 4), 4);
}

enum {
    KINDS = 200,
    LOADED = 40000 /* More than one step takes off the stage. */
};

/* Every id has one of a few filters, each of which is two records. */
struct crowd {
    struct index *index;
    struct filter *filters[KINDS];
    uint8_t kinds[LOADED + KINDS];
};

static void crowd_stage(struct crowd *crowd, uint32_t id, uint32_t kind)
{
    crowd->kinds[id] = (uint8_t)(kind % KINDS);
    index_stage(crowd->index, id, crowd->filters[crowd->kinds[id]]);
}

static void crowd_check(struct crowd *crowd, struct event_builder *builder, const char *name,
                        int kind)
{
    struct event event;
    event_builder_clear(builder);
    event_builder_set(builder, bytes_from_text(name), value_integer(kind));
    assert_ok(event_builder_finish(builder, &event, NULL));
    struct index_matches matches = {0};
    index_match(crowd->index, &event, 1, &matches);
    uint8_t times[COUNT_OF(crowd->kinds)] = {0};
    for (size_t i = 0; i < matches.ids.count; i++) {
        times[matches.ids.items[i]]++;
    }
    for (size_t id = 0; id < COUNT_OF(times); id++) {
        assert_int_equal(times[id], crowd->kinds[id] == kind);
    }
    ARRAY_RELEASE(&matches.ids);
}

/* False if the load had ended by then. */
static bool change_after_steps(struct crowd *crowd, size_t steps)
{
    for (uint32_t id = 0; id < LOADED; id++) {
        crowd_stage(crowd, id, id);
    }
    for (size_t step = 0; step < steps; step++) {
        index_load(crowd->index);
    }
    bool was_loading = index_is_loading(crowd->index);
    for (uint32_t id = LOADED; id < LOADED + KINDS; id++) {
        crowd_stage(crowd, id, id);
    }
    for (uint32_t id = 0; id < LOADED + KINDS; id += 97) {
        index_remove(crowd->index, id);
        crowd_stage(crowd, id, id + 1);
    }
    return was_loading;
}

TEST(filters_can_be_added_and_replaced_after_any_step_of_a_load)
{
    struct crowd crowd;
    for (int kind = 0; kind < KINDS; kind++) {
        char text[40];
        snprintf(text, sizeof text, "x = %d OR y = %d", kind, kind);
        assert_ok(filter_parse(bytes_from_text(text), &LIMITS_DEFAULT, &crowd.filters[kind], NULL));
    }
    struct event_builder *builder = must_have(event_builder_new());
    size_t steps = 0;
    for (bool was_loading = true; was_loading; steps++) {
        crowd.index = index_new(INDEX_KERNEL_BEST, steps);
        was_loading = change_after_steps(&crowd, steps);
        for (int kind = 0; kind < KINDS; kind += 9) {
            crowd_check(&crowd, builder, kind % 2 == 0 ? "x" : "y", kind);
        }
        index_free(crowd.index);
    }
    assert_true(steps > 4);
    event_builder_free(builder);
    for (int kind = 0; kind < KINDS; kind++) {
        filter_free(crowd.filters[kind]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_selector_case_passes_through_the_index),
        cmocka_unit_test(reported_faults_are_absent),
        cmocka_unit_test(an_event_finds_its_one_user_among_ten_thousand),
        cmocka_unit_test(a_bulk_load_of_more_names_than_one_table_holds_finds_each),
        cmocka_unit_test(a_table_keeps_its_keys_as_it_splits_and_empties),
        cmocka_unit_test(removing_one_of_two_identical_filters_leaves_the_other),
        cmocka_unit_test(filters_that_name_no_attribute_match_each_event_of_a_batch),
        cmocka_unit_test(a_staged_filter_can_be_removed_and_its_id_used_again),
        cmocka_unit_test(a_load_goes_in_steps_even_into_one_leaf_and_may_be_given_up),
        cmocka_unit_test(filters_can_be_added_and_replaced_after_any_step_of_a_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
