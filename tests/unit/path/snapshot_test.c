#include "broker/log/segment.h"
#include "proto/base/must.h"
#include "tests/unit/path/scene.h"

enum {
    EVENTS = 200,
    LAST_HANDLED = 183,
    VERSION_OFFSET = 8,
    VERSION_END = 12
};

static struct subscription_set *open_alerts(struct scene *scene, struct filter_change filters)
{
    struct subscriber_start start = {.name = name_of_bytes(bytes_from_text("alerts"))};
    return scene_subscriber_at(scene, start, filters);
}

/* Leaves several segments, and a snapshot that holds a subscriber's filter. */
static void make_past(struct scene *scene, uint64_t retain_bytes)
{
    scene->rig->config.settings.segment_bytes = KIB;
    scene->rig->config.settings.retain_bytes = retain_bytes;
    rig_start(scene->rig);
    struct subscription_set *alerts = open_alerts(scene, (struct filter_change){ADDS("v = 3")});
    struct outbox *publisher = scene_publisher(scene);
    while (scene->published < EVENTS) {
        struct received received;
        scene_publish(scene, publisher, 10);
        assert_ok(scene_next(scene, alerts, &received));
        if (received.n <= LAST_HANDLED) {
            assert_ok(subscription_set_ack(alerts, received.position, NULL));
        }
    }
    rig_wait(scene->rig, 3);
}

/* A scene that is not started, with a copy of the other's disk. */
static struct scene *copy_of(const struct scene *past)
{
    struct scene *scene = scene_new(2);
    for (size_t i = 0; i < past->rig->disk.files.count; i++) {
        const struct memory_file *original = &past->rig->disk.files.items[i];
        struct memory_file file = *original;
        file.contents = (struct buffer){0};
        buffer_append(&file.contents, buffer_bytes(&original->contents));
        MUST(ARRAY_PUSH(&scene->rig->disk.files, file));
    }
    return scene;
}

static struct buffer *find_file(const struct scene *scene, const char *name)
{
    for (size_t i = 0; i < scene->rig->disk.files.count; i++) {
        if (strcmp(scene->rig->disk.files.items[i].name.text, name) == 0) {
            return &scene->rig->disk.files.items[i].contents;
        }
    }
    return NULL;
}

/* The subscriber has its filter and its cursor, and so one event is left for it. */
static void expect_to_go_on(struct scene *scene)
{
    rig_start(scene->rig);
    struct subscription_set *alerts = open_alerts(scene, (struct filter_change){0});
    scene_expect(scene, alerts, LAST_HANDLED + 10, EVENTS, 10, 1);
    scene_expect_status(scene, alerts, STATUS_TIMEOUT);
}

static void expect_to_stop(struct scene *scene, const char *file)
{
    size_t file_count = scene->rig->disk.files.count;
    rig_start(scene->rig);
    scene_expect_status(scene, open_alerts(scene, (struct filter_change){0}), STATUS_DAMAGED);
    assert_contains(scene->error.message, file);
    assert_contains(scene->rig->last_notice.message, file);
    assert_int_equal(scene->rig->disk.files.count, file_count);
}

static void harm_every_byte(const struct scene *past, bool cuts, bool log_is_whole)
{
    assert_int_equal(find_file(past, segment_name(0).text) != NULL, log_is_whole);
    assert_non_null(find_file(past, "snapshot"));
    for (size_t offset = 0; offset < find_file(past, "snapshot")->size; offset++) {
        struct scene *scene = copy_of(past);
        struct buffer *snapshot = find_file(scene, "snapshot");
        snapshot->data[offset] ^= 0x10;
        snapshot->size = cuts ? offset : snapshot->size;
        /* What looks like the work of a later seulad is left alone. */
        bool looks_later = !cuts && offset >= VERSION_OFFSET && offset < VERSION_END;
        if (log_is_whole && !looks_later) {
            expect_to_go_on(scene);
            scene_expect(scene, scene_subscriber(scene, START, ""), 0, EVENTS, 1, 1);
        } else {
            expect_to_stop(scene, "'snapshot'");
        }
        scene_free(scene);
    }
}

SCENE_TEST(a_harmed_snapshot_gives_way_to_the_whole_log)
{
    make_past(scene, UINT64_MAX);
    harm_every_byte(scene, false, true);
    harm_every_byte(scene, true, true);
}

SCENE_TEST(a_harmed_snapshot_stops_a_stream_whose_first_segments_are_gone)
{
    make_past(scene, 2 * KIB);
    struct scene *unharmed = copy_of(scene);
    expect_to_go_on(unharmed);
    scene_free(unharmed);

    harm_every_byte(scene, false, false);
    harm_every_byte(scene, true, false);
}

/* Whoever read these records would stop the stream. */
static struct scene *spoil_old_records(const struct scene *past)
{
    struct scene *scene = copy_of(past);
    struct memory_file *files = scene->rig->disk.files.items;
    assert_true(scene->rig->disk.files.count > 4);
    for (size_t i = 0; i < scene->rig->disk.files.count - 4; i++) {
        memset(files[i].contents.data + SEGMENT_HEADER_BYTES, 0xff,
               files[i].contents.size - SEGMENT_HEADER_BYTES);
    }
    return scene;
}

SCENE_TEST(a_restart_reads_no_record_that_the_snapshot_covers)
{
    scene->padding_bytes = 20;
    make_past(scene, UINT64_MAX);
    struct scene *with = spoil_old_records(scene);
    struct scene *without = spoil_old_records(scene);
    find_file(without, "snapshot")->size = 0;

    expect_to_go_on(with);
    assert_int_equal(scene_count(with, "events"), EVENTS);
    expect_to_stop(without, segment_name(0).text);

    scene_free(with);
    scene_free(without);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_harmed_snapshot_gives_way_to_the_whole_log),
        cmocka_unit_test(a_harmed_snapshot_stops_a_stream_whose_first_segments_are_gone),
        cmocka_unit_test(a_restart_reads_no_record_that_the_snapshot_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
