#include "tests/unit/index/trial.h"

#include "proto/base/must.h"
#include "proto/filter/evaluate.h"
#include "proto/formats/json.h"

enum {
    TEXT_SHOWN_MAX = 2000,
    STAGED_PER_STEP = 3000
};

struct trial *trial_new(uint64_t seed)
{
    struct trial *trial = must_allocate(sizeof *trial);
    trial->random.state = seed;
    trial->builder = must_have(event_builder_new());
    trial->indexes[trial->index_count++] = index_new(INDEX_KERNEL_PORTABLE, seed);
    if (index_kernel_is_available(INDEX_KERNEL_AVX2)) {
        trial->indexes[trial->index_count++] = index_new(INDEX_KERNEL_AVX2, ~seed);
    }
    return trial;
}

void trial_free(struct trial *trial)
{
    for (uint32_t id = 0; id < trial->filters.count; id++) {
        if (trial->filters.items[id] != NULL) {
            trial_remove(trial, id);
        }
    }
    struct index *empty = index_new(INDEX_KERNEL_BEST, 0);
    for (size_t i = 0; i < trial->index_count; i++) {
        assert_int_equal(index_bytes(trial->indexes[i]), index_bytes(empty));
        index_free(trial->indexes[i]);
    }
    index_free(empty);
    ARRAY_RELEASE(&trial->filters);
    ARRAY_RELEASE(&trial->free_ids);
    event_builder_free(trial->builder);
    buffer_release(&trial->text);
    batch_writer_release(&trial->batch);
    free(trial);
}

static struct filter *parse(struct buffer *text)
{
    struct filter *filter = NULL;
    struct error error;
    if (filter_parse(buffer_bytes(text), &LIMITS_DEFAULT, &filter, &error) != STATUS_OK) {
        fail_msg("%s", error.message);
    }
    return filter;
}

/* The indexes get a copy that is freed at once, since they may only borrow it. */
uint32_t trial_insert(struct trial *trial)
{
    uint32_t id = (uint32_t)trial->filters.count;
    if (trial->free_ids.count > 0) {
        id = trial->free_ids.items[--trial->free_ids.count];
    } else {
        MUST(ARRAY_PUSH(&trial->filters, NULL));
    }
    struct filter *borrowed = parse(&trial->text);
    for (size_t i = 0; i < trial->index_count; i++) {
        (trial->stages ? index_stage : index_insert)(trial->indexes[i], id, borrowed);
        if (trial->stages && random_below(&trial->random, STAGED_PER_STEP) == 0) {
            index_load(trial->indexes[i]);
        }
    }
    filter_free(borrowed);
    trial->filters.items[id] = parse(&trial->text);
    trial->live_count++;
    buffer_clear(&trial->text);
    return id;
}

uint32_t trial_insert_text(struct trial *trial, const char *text)
{
    buffer_append_text(&trial->text, text);
    return trial_insert(trial);
}

void trial_remove(struct trial *trial, uint32_t id)
{
    for (size_t i = 0; i < trial->index_count; i++) {
        index_remove(trial->indexes[i], id);
    }
    filter_free(trial->filters.items[id]);
    trial->filters.items[id] = NULL;
    trial->live_count--;
    MUST(ARRAY_PUSH(&trial->free_ids, id));
}

void trial_remove_any(struct trial *trial, size_t count)
{
    while (count > 0) {
        uint32_t id = (uint32_t)random_below(&trial->random, trial->filters.count);
        if (trial->filters.items[id] != NULL) {
            trial_remove(trial, id);
            count--;
        }
    }
}

void trial_add_built(struct trial *trial)
{
    struct event event;
    assert_ok(event_builder_finish(trial->builder, &event, NULL));
    struct batch_writer *writer = &trial->batch;
    if (writer->count == INDEX_BATCH_MAX || batch_writer_add(writer, &event) != STATUS_OK) {
        trial->matches_so_far = trial_check(trial);
        assert_ok(batch_writer_add(writer, &event));
    }
}

void trial_add_json(struct trial *trial)
{
    assert_ok(json_read_event(buffer_bytes(&trial->text), &LIMITS_DEFAULT, trial->builder, NULL));
    buffer_clear(&trial->text);
    trial_add_built(trial);
}

static void report(const struct filter *filter, const struct event *event, unsigned times)
{
    struct buffer json = {0};
    json_write_event(&json, event);
    struct bytes text = filter == NULL ? bytes_from_text("a removed filter") : filter->text;
    text.size = MIN(text.size, TEXT_SHOWN_MAX);
    fail_msg("wrongly reported %u times: %.*s\nfor %s", times, BYTES_PRINT(text),
             buffer_text(&json));
}

static size_t check_event(const struct trial *trial, const struct event *event, size_t place,
                          const struct index_matches *matches)
{
    size_t count = trial->filters.count;
    unsigned *times = must_allocate(trial->index_count * count * sizeof *times);
    for (size_t i = 0; i < trial->index_count; i++) {
        for (size_t at = matches[i].starts[place]; at < matches[i].starts[place + 1]; at++) {
            assert_true(matches[i].ids.items[at] < count);
            times[i * count + matches[i].ids.items[at]]++;
        }
    }
    size_t total = 0;
    for (size_t id = 0; id < count; id++) {
        const struct filter *filter = trial->filters.items[id];
        bool is_match = filter != NULL && filter_matches(filter, event);
        for (size_t i = 0; i < trial->index_count; i++) {
            if (times[i * count + id] != is_match) {
                report(filter, event, times[i * count + id]);
            }
        }
        total += is_match;
    }
    free(times);
    return total;
}

size_t trial_check(struct trial *trial)
{
    struct buffer encoded = {0};
    struct names names = {0};
    batch_writer_take(&trial->batch, &encoded);
    struct batch batch = batch_open(buffer_bytes(&encoded));
    assert_ok(names_load(&names, batch.names, NULL));
    struct event events[INDEX_BATCH_MAX];
    size_t count = 0;
    while (batch.events.size > 0) {
        events[count++] = event_take(&batch.events, &names);
    }

    struct index_matches matches[COUNT_OF(trial->indexes)] = {0};
    for (size_t i = 0; i < trial->index_count; i++) {
        index_match(trial->indexes[i], events, count, &matches[i]);
    }
    size_t total = trial->matches_so_far;
    trial->matches_so_far = 0;
    for (size_t i = 0; i < count; i++) {
        total += check_event(trial, &events[i], i, matches);
    }
    for (size_t i = 0; i < trial->index_count; i++) {
        ARRAY_RELEASE(&matches[i].ids);
    }
    names_release(&names);
    buffer_release(&encoded);
    return total;
}

size_t trial_check_json(struct trial *trial, const char *json)
{
    buffer_append_text(&trial->text, json);
    trial_add_json(trial);
    return trial_check(trial);
}
