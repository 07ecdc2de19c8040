#include <stdio.h>

#include "tests/unit/path/scene.h"

#define UNSET WIRE__STORAGE__STORAGE_UNSET
#define DISK WIRE__STORAGE__STORAGE_DISK
#define MEMORY WIRE__STORAGE__STORAGE_MEMORY

static const char *answer_text(const struct scene *scene, const char *key)
{
    const char *text = json_string_value(json_object_get(scene->answer, key));
    return text == NULL ? "" : text;
}

SCENE_TEST(nothing_is_acknowledged_or_delivered_before_the_sync)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "");
    scene->rig->disk_is_paused = true;

    assert_ok(scene_offer(scene, publisher, 0));
    scene_expect_status(scene, subscriber, STATUS_TIMEOUT);
    assert_int_equal(publisher->acknowledged, 0);

    scene->rig->disk_is_paused = false;
    scene_expect(scene, subscriber, 0, 1, 1, 1);
    assert_int_equal(publisher->acknowledged, 1);
}

SCENE_TEST(what_comes_during_a_sync_shares_the_next)
{
    struct rig *rig = scene->rig;
    rig_start(rig);
    for (int i = 0; i < 50; i++) {
        scene_publisher(scene);
    }
    rig->disk_is_paused = true;
    rig->disk.syncs = 0;
    for (int i = 0; i < 50; i++) {
        assert_ok(scene_offer(scene, scene->publishers.items[i], 0));
        rig_settle(rig);
    }

    rig->disk_is_paused = false;
    rig_settle(rig);

    assert_int_equal(rig->disk.syncs, 2);
    assert_int_equal(scene_count(scene, "events"), 50);
}

SCENE_TEST(a_stalled_disk_stops_a_publisher_within_its_credit)
{
    scene->padding_bytes = 1000;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    scene->rig->disk_is_paused = true;

    while (scene->published < 10000 && scene_offer(scene, publisher, 0) == STATUS_OK) {
        rig_settle(scene->rig);
    }

    assert_in_range(scene->published, 1000, 2500);
    scene->rig->disk_is_paused = false;
    scene_publish(scene, publisher, 1);
}

SCENE_TEST(a_restart_keeps_what_was_acknowledged_and_the_rest_is_sent_again)
{
    scene->rig->config.settings.segment_bytes = KIB;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    for (int i = 0; i < 50; i++) {
        scene_publish(scene, publisher, 10);
    }
    scene->rig->disk_is_paused = true;
    assert_ok(scene_offer(scene, publisher, 0));
    rig_settle(scene->rig);

    rig_start(scene->rig);
    scene->rig->disk_is_paused = false;
    rig_wait(scene->rig, 1);

    assert_true(scene->rig->disk.files.count > 5);
    scene_publish(scene, publisher, 9);
    scene_expect(scene, scene_subscriber(scene, START, ""), 0, 510, 1, 1);
}

SCENE_TEST(a_full_disk_refuses_events_and_serves_everything_else)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *early = scene_subscriber(scene, NOW, "");
    scene_publish(scene, publisher, 10);
    scene->rig->disk.refuses_events = true;

    for (int i = 0; i < 5; i++) {
        assert_ok(scene_offer(scene, publisher, 0));
    }
    rig_settle(scene->rig);

    assert_int_equal(scene_offer(scene, publisher, 0), STATUS_FULL);
    assert_int_equal(publisher->acknowledged, 10);
    assert_int_equal(scene_count(scene, "events"), 10);
    assert_string_equal(answer_text(scene, "state"), "full");
    scene_expect(scene, scene_subscriber(scene, START, ""), 0, 10, 1, 1);

    scene->rig->disk.refuses_events = false;
    scene->published = 10;
    scene_publish(scene, scene_publisher(scene), 10);
    scene_expect(scene, early, 0, 20, 1, 1);
    rig_start(scene->rig);
    scene_expect(scene, scene_subscriber(scene, START, ""), 0, 20, 1, 1);
}

SCENE_TEST(a_disk_with_no_room_at_all_refuses_changes_and_keeps_the_old_filters)
{
    rig_start(scene->rig);
    struct subscription_set *stayer = scene_subscriber(scene, NOW, "v = 1");
    struct subscription_set *leaver = scene_subscriber(scene, NOW, "v = 2");
    scene->rig->disk.refuses_all = true;

    subscription_set_release(leaver);
    assert_int_equal(
        scene_change(scene, stayer, (struct filter_change){.removes_all = true, ADDS("v = 3")}),
        STATUS_FULL);
    assert_int_equal(scene_subscriber(scene, NOW, "")->failure.status, STATUS_FULL);
    assert_int_equal(scene_publisher(scene)->failure.status, STATUS_FULL);

    scene->rig->disk.refuses_all = false;
    scene_publish(scene, scene_publisher(scene), 20);
    scene_expect(scene, stayer, 1, 20, 10, 1);
    assert_int_equal(scene_filters_held(scene), 1);
}

SCENE_TEST(a_failed_write_stops_its_stream_alone)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "");
    scene->rig->disk.has_failed = true;

    assert_ok(scene_offer(scene, publisher, 0));
    scene_expect_status(scene, subscriber, STATUS_DAMAGED);
    scene->rig->disk.has_failed = false;

    assert_int_equal(publisher->failure.status, STATUS_DAMAGED);
    assert_int_equal(scene_publisher(scene)->failure.status, STATUS_DAMAGED);
    assert_contains(scene->rig->last_notice.message, "'quakes' has stopped");
    assert_ok(scene_request(scene, "stream-delete", UNSET));
    scene_publish(scene, scene_publisher(scene), 1);
}

SCENE_TEST(damage_that_appears_later_is_never_served)
{
    scene->padding_bytes = 1000;
    rig_start(scene->rig);
    scene_publish(scene, scene_publisher(scene), 1000);
    scene->rig->disk.files.items[0].contents.data[5000] ^= 1;

    scene_expect_status(scene, scene_subscriber(scene, START, ""), STATUS_DAMAGED);

    assert_contains(scene->error.message, "00000000000000000000.log is damaged at byte");
    rig_start(scene->rig);
    assert_ok(scene_request(scene, "stream-info", UNSET));
    assert_string_equal(answer_text(scene, "state"), "stopped");
}

SCENE_TEST(deleting_a_stream_tells_its_clients_and_leaves_nothing)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "v = 1");
    scene_publish(scene, publisher, 10);

    assert_ok(scene_request(scene, "stream-delete", UNSET));

    scene_expect(scene, subscriber, 1, 2, 1, 1);
    scene_expect_status(scene, subscriber, STATUS_NOT_FOUND);
    assert_int_equal(publisher->failure.status, STATUS_NOT_FOUND);
    assert_int_equal(scene->rig->disk.files.count, 0);
    assert_int_equal(scene_filters_held(scene), 0);
    assert_int_equal(scene_request(scene, "stream-delete", UNSET), STATUS_NOT_FOUND);
    scene_expect_status(scene, scene_subscriber(scene, START, ""), STATUS_TIMEOUT);
}

SCENE_TEST(storage_is_remembered_and_changes_only_while_a_stream_is_empty)
{
    rig_start(scene->rig);
    assert_ok(scene_request(scene, "stream-create", MEMORY));
    assert_ok(scene_request(scene, "stream-create", MEMORY));
    assert_int_equal(scene_request(scene, "stream-create", DISK), STATUS_CONFLICT);
    scene_publish(scene, scene_publisher(scene), 1);
    assert_int_equal(scene_request(scene, "stream-set", DISK), STATUS_CONFLICT);

    rig_start(scene->rig);
    assert_int_equal(scene_count(scene, "events"), 0);
    assert_string_equal(answer_text(scene, "storage"), "memory");
    assert_ok(scene_request(scene, "stream-set", DISK));
    scene_publish(scene, scene_publisher(scene), 1);

    rig_start(scene->rig);
    assert_int_equal(scene_count(scene, "events"), 1);
}

SCENE_TEST(streams_and_connections_are_limited_by_name)
{
    scene->rig->config.settings.streams_max = 1;
    scene->rig->config.settings.connections_max = 4;
    rig_start(scene->rig);
    assert_true(scene_publisher(scene)->is_open);

    scene->stream = "other";
    assert_contains(scene_publisher(scene)->failure.message, "max-streams (1)");
    scene->stream = "../quakes";
    assert_int_equal(scene_publisher(scene)->failure.status, STATUS_INVALID);
    scene->stream = "quakes";
    assert_true(scene_publisher(scene)->is_open);
    assert_contains(scene_publisher(scene)->failure.message, "max-connections (4)");
}

SCENE_TEST(events_at_the_size_limit_are_taken_whatever_their_names)
{
    static const uint8_t padding[1021];
    scene->rig->config.settings.limits.event_bytes = 1024;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    for (int i = 0; i < 400; i++) {
        struct event_builder *builder = event_builder_new();
        char key[16];
        struct event event;
        snprintf(key, sizeof key, "k%d", i);
        event_builder_set(builder, bytes_from_text(key), value_integer(1));
        event_builder_set_payload(builder, bytes_of(padding, sizeof padding));
        assert_ok(event_builder_finish(builder, &event, NULL));
        assert_ok(outbox_add(publisher, &event, NULL));
        event_builder_free(builder);
        if (i % 10 == 9) {
            rig_settle(scene->rig);
        }
    }
    assert_int_equal(publisher->acknowledged, 400);
}

SCENE_TEST(a_drain_passes_on_what_it_has_and_takes_no_more)
{
    struct rig *rig = scene->rig;
    rig_start(rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "");
    assert_ok(scene_offer(scene, publisher, 0));
    assert_true(rig_step(rig, RIG_TO_SERVER));

    switchboard_leave(rig->board);
    assert_false(switchboard_has_left(rig->board));
    assert_ok(scene_offer(scene, publisher, 0));

    scene_expect(scene, subscriber, 0, 1, 1, 1);
    scene_expect_status(scene, subscriber, STATUS_TIMEOUT);
    assert_int_equal(publisher->acknowledged, 1);
    assert_true(switchboard_has_left(rig->board));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_acknowledged_or_delivered_before_the_sync),
        cmocka_unit_test(what_comes_during_a_sync_shares_the_next),
        cmocka_unit_test(a_stalled_disk_stops_a_publisher_within_its_credit),
        cmocka_unit_test(a_restart_keeps_what_was_acknowledged_and_the_rest_is_sent_again),
        cmocka_unit_test(a_full_disk_refuses_events_and_serves_everything_else),
        cmocka_unit_test(a_disk_with_no_room_at_all_refuses_changes_and_keeps_the_old_filters),
        cmocka_unit_test(a_failed_write_stops_its_stream_alone),
        cmocka_unit_test(damage_that_appears_later_is_never_served),
        cmocka_unit_test(deleting_a_stream_tells_its_clients_and_leaves_nothing),
        cmocka_unit_test(storage_is_remembered_and_changes_only_while_a_stream_is_empty),
        cmocka_unit_test(streams_and_connections_are_limited_by_name),
        cmocka_unit_test(events_at_the_size_limit_are_taken_whatever_their_names),
        cmocka_unit_test(a_drain_passes_on_what_it_has_and_takes_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
