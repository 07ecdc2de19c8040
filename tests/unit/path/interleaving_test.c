/* Steps the parts of a rig in a random order, with queues so small that subscribers keep falling
 * back to catch-up, and holds every delivery against a plain list of what should come. */
#include <stdio.h>

#include "proto/base/must.h"
#include "proto/base/random.h"
#include "tests/unit/path/scene.h"

enum {
    SEEDS = 40,
    ACTIONS = 2500,
    READERS_MAX = 6,
    IDS_MAX = 64,
    VALUES = 20
};

/* A filter `v BETWEEN low AND high`, which holds for the events numbered [from, until). */
struct expected_filter {
    int64_t low;
    int64_t high;
    int64_t from;
    int64_t until;
    size_t bit;
};

struct reader {
    struct subscription_set *set;
    struct expected_filter filters[IDS_MAX];
    size_t filter_count;
    int64_t next_n;
};

struct trial {
    struct scene *scene;
    struct random random;
    struct outbox *publisher;
    ARRAY(int64_t) values;
    struct reader readers[READERS_MAX];
    size_t reader_count;
};

static uint64_t expected_ids(const struct trial *trial, const struct reader *reader, int64_t n)
{
    uint64_t ids = 0;
    for (size_t id = 0; id < reader->filter_count; id++) {
        const struct expected_filter *filter = &reader->filters[id];
        int64_t v = trial->values.items[n];
        bool holds = filter->from <= n && n < filter->until;
        ids |= (uint64_t)(holds && filter->low <= v && v <= filter->high) << filter->bit;
    }
    return ids;
}

static void skip_to_next_match(const struct trial *trial, struct reader *reader)
{
    while (reader->next_n < trial->scene->published &&
           expected_ids(trial, reader, reader->next_n) == 0) {
        reader->next_n++;
    }
}

static void check(const struct trial *trial, struct reader *reader, const struct received *received)
{
    skip_to_next_match(trial, reader);
    assert_int_equal(received->n, reader->next_n);
    assert_int_equal(received->ids, expected_ids(trial, reader, reader->next_n++));
}

static void step_something(struct trial *trial)
{
    rig_step(trial->scene->rig, (enum rig_part)random_below(&trial->random, RIG_PART_COUNT));
}

/* With no event in flight, the test knows exactly where a change falls among the events. */
static void flush(struct trial *trial)
{
    while (trial->publisher->acknowledged < trial->publisher->queued) {
        step_something(trial);
    }
}

static void change_filters(struct trial *trial, struct reader *reader, int64_t from)
{
    struct expected_filter added = {(int64_t)random_below(&trial->random, VALUES), 0, from,
                                    INT64_MAX, 0};
    added.high = added.low + (int64_t)random_below(&trial->random, VALUES / 2);
    char text[64];
    snprintf(text, sizeof text, "v BETWEEN %d AND %d", (int)added.low, (int)added.high);
    struct filter_change change = {.removes_all = random_below(&trial->random, 2) == 0, ADDS(text)};
    for (size_t id = 0; change.removes_all && id < reader->filter_count; id++) {
        reader->filters[id].until = MIN(reader->filters[id].until, from);
    }
    if (!change.removes_all && reader->filter_count > 0) {
        added.bit = reader->filters[reader->filter_count - 1].bit + 1;
    }
    if (reader->filter_count == 0) {
        subscription_set_open(reader->set, &rig_connect(trial->scene->rig)->session,
                              trial->scene->stream,
                              &(struct subscriber_start){.kind = from == 0 ? START : NOW},
                              change.adds, 1, rig_watcher());
    } else {
        subscription_set_change(reader->set, &change);
    }
    reader->filters[reader->filter_count++] = added;
    while (reader->set->changer.is_changing || !reader->set->is_placed) {
        step_something(trial);
    }
    assert_ok(reader->set->changer.outcome.status);
}

static void add_reader(struct trial *trial)
{
    struct scene *scene = trial->scene;
    struct reader *reader = &trial->readers[trial->reader_count++];
    reader->set = must_allocate(sizeof *reader->set);
    MUST(ARRAY_PUSH(&scene->subscribers, reader->set));
    change_filters(trial, reader, random_below(&trial->random, 2) == 0 ? 0 : scene->published);
}

static void publish_some(struct trial *trial)
{
    trial->scene->padding_bytes = (size_t)1 << random_below(&trial->random, 16);
    for (uint64_t left = random_below(&trial->random, 12); left > 0; left--) {
        int64_t v = (int64_t)random_below(&trial->random, VALUES);
        if (scene_offer(trial->scene, trial->publisher, v) == STATUS_OK) {
            MUST(ARRAY_PUSH(&trial->values, v));
        }
    }
}

static void act(struct trial *trial)
{
    uint64_t choice = random_below(&trial->random, 100);
    size_t which = random_below(&trial->random, trial->reader_count);
    struct reader *reader = &trial->readers[which];
    struct received received;
    if (choice < 1 && trial->reader_count < READERS_MAX) {
        flush(trial);
        add_reader(trial);
    } else if (choice < 3 && reader->filter_count < IDS_MAX) {
        flush(trial);
        change_filters(trial, reader, trial->scene->published);
    } else if (choice < 15) {
        publish_some(trial);
    } else if (choice < 25) {
        /* Readers go at very different speeds. */
        for (size_t left = which * which * 4;
             left > 0 && scene_read(trial->scene, reader->set, &received) == STATUS_OK; left--) {
            check(trial, reader, &received);
        }
    } else {
        for (uint64_t left = random_below(&trial->random, 8); left > 0; left--) {
            step_something(trial);
        }
    }
}

static void run_trial(uint64_t seed)
{
    struct trial trial = {.scene = scene_new(seed), .random = {seed}};
    struct switchboard_config *config = &trial.scene->rig->config;
    config->settings.storage =
        seed % 4 == 0 ? WIRE__STORAGE__STORAGE_MEMORY : WIRE__STORAGE__STORAGE_DISK;
    config->settings.segment_bytes = 64 * KIB << random_below(&trial.random, 6);
    config->delivery.unit_queue_bytes = KIB << random_below(&trial.random, 11);
    config->delivery.node_queue_bytes = 4 * KIB << random_below(&trial.random, 11);
    rig_start(trial.scene->rig);
    trial.publisher = scene_publisher(trial.scene);
    add_reader(&trial);
    for (int i = 0; i < ACTIONS; i++) {
        act(&trial);
    }
    for (struct reader *reader = trial.readers; reader < trial.readers + trial.reader_count;
         reader++) {
        struct received received;
        while (scene_next(trial.scene, reader->set, &received) == STATUS_OK) {
            check(&trial, reader, &received);
        }
        skip_to_next_match(&trial, reader);
        assert_int_equal(reader->next_n, trial.scene->published);
    }
    switchboard_leave(trial.scene->rig->board);
    rig_settle(trial.scene->rig);
    assert_true(switchboard_has_left(trial.scene->rig->board));
    ARRAY_RELEASE(&trial.values);
    scene_free(trial.scene);
}

TEST(every_subscriber_gets_exactly_its_events_in_any_interleaving)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        print_message("seed %d\n", (int)seed);
        run_trial(seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_subscriber_gets_exactly_its_events_in_any_interleaving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
