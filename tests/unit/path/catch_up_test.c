#include "tests/unit/path/scene.h"

SCENE_TEST(from_start_replays_and_flows_into_live_delivery)
{
    scene->padding_bytes = 300;
    scene->rig->config.settings.segment_bytes = 700 * KIB;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    scene_publish(scene, publisher, 30000);

    struct subscription_set *subscriber = scene_subscriber(scene, START, "v IN (2, 7)");
    scene_expect(scene, subscriber, 2, 1000, 5, 1);
    scene_publish(scene, publisher, 5000);
    scene_expect(scene, subscriber, 1002, 35000, 5, 1);
    scene_publish(scene, publisher, 10);

    scene_expect(scene, subscriber, 35002, 35010, 5, 1);
    scene_expect_status(scene, subscriber, STATUS_TIMEOUT);
}

SCENE_TEST(a_position_that_was_kept_resumes_exactly)
{
    rig_start(scene->rig);
    scene_publish(scene, scene_publisher(scene), 100);
    struct subscription_set *first = scene_subscriber(scene, START, "");
    scene_expect(scene, first, 0, 37, 1, 1);
    struct subscriber_start start = {
        .kind = WIRE__START__START_POSITION, .position = first->inbox.position, .until_end = true};

    struct subscription_set *second =
        scene_subscriber_at(scene, start, (struct filter_change){ADDS("")});
    scene_publish(scene, scene_publisher(scene), 10);

    scene_expect(scene, second, 37, 100, 1, 1);
    scene_expect_status(scene, second, STATUS_END);

    start.position = 1000;
    second = scene_subscriber_at(scene, start, (struct filter_change){ADDS("")});
    assert_int_equal(second->failure.status, STATUS_INVALID);
    assert_contains(second->failure.message, "beyond the end");
}

SCENE_TEST(until_end_ends_with_no_wait_even_if_nothing_matches)
{
    rig_start(scene->rig);
    for (int round = 0; round < 2; round++) {
        for (Wire__Start kind = NOW; kind <= START; kind++) {
            struct subscriber_start start = {.kind = kind, .until_end = true};
            scene_expect_status(
                scene, scene_subscriber_at(scene, start, (struct filter_change){ADDS("v = 99")}),
                STATUS_END);
        }
        scene_publish(scene, scene_publisher(scene), 100);
    }
}

SCENE_TEST(a_backlog_is_matched_by_the_filters_that_held_at_each_position)
{
    scene->padding_bytes = 2000;
    scene->rig->config.delivery.unit_queue_bytes = 64 * KIB;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "v < 10");

    scene_publish(scene, publisher, 2000);
    assert_ok(scene_change(scene, subscriber,
                           (struct filter_change){.removes_all = true, ADDS("v = 4")}));
    scene_publish(scene, publisher, 2000);
    scene_expect(scene, subscriber, 0, 1000, 1, 1);
    assert_ok(scene_change(scene, subscriber,
                           (struct filter_change){.removes_all = true, ADDS("v = 5")}));
    scene_publish(scene, publisher, 2000);

    scene_expect(scene, subscriber, 1000, 2000, 1, 1);
    scene_expect(scene, subscriber, 2004, 4000, 10, 1);
    scene_expect(scene, subscriber, 4005, 6000, 10, 1);
    scene_expect_status(scene, subscriber, STATUS_TIMEOUT);
}

SCENE_TEST(events_keep_their_own_names_when_catch_up_reloads_its_filters)
{
    scene->padding_bytes = 1000;
    rig_start(scene->rig);
    scene_publish(scene, scene_publisher(scene), 3500);
    struct subscription_set *subscriber = scene_subscriber(scene, START, "n >= 0");
    scene->puts_v_first = true;
    scene_publish(scene, scene_publisher(scene), 40000);

    assert_ok(scene_change(scene, subscriber, (struct filter_change){ADDS("v = 99")}));

    scene_expect(scene, subscriber, 0, 43500, 1, 1);
}

SCENE_TEST(a_subscriber_that_does_not_read_delays_nobody_and_loses_nothing)
{
    scene->padding_bytes = 1000;
    scene->rig->config.delivery.unit_queue_bytes = 256 * KIB;
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *slow = scene_subscriber(scene, NOW, "");
    struct subscription_set *fast = scene_subscriber(scene, NOW, "");

    for (int64_t first = 0; first < 10000; first += 200) {
        scene_publish(scene, publisher, 200);
        scene_expect(scene, fast, first, first + 200, 1, 1);
    }

    assert_in_range(scene->rig->clients.items[1]->received_bytes, MIB, 2 * MIB);
    scene_expect(scene, slow, 0, 10000, 1, 1);
}

SCENE_TEST(many_stalled_laggards_do_not_stop_another)
{
    scene->padding_bytes = 4000;
    rig_start(scene->rig);
    scene_publish(scene, scene_publisher(scene), 600);
    for (int stalled = 0; stalled < 80; stalled++) {
        scene_subscriber(scene, START, "");
    }

    scene_expect(scene, scene_subscriber(scene, START, ""), 0, 600, 1, 1);
    scene_expect(scene, scene->subscribers.items[0], 0, 600, 1, 1);
    scene_expect(scene, scene->subscribers.items[79], 0, 600, 1, 1);
}

SCENE_TEST(laggards_beyond_the_turns_wait_and_are_served)
{
    scene->padding_bytes = 1000;
    rig_start(scene->rig);
    scene_publish(scene, scene_publisher(scene), 300);
    struct subscription_set sets[100];
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        static const char *const filter = "v = 3";
        subscription_set_open(&sets[i], &rig_connect(scene->rig)->session, scene->stream,
                              &(struct subscriber_start){.kind = START}, &filter, 1, rig_watcher());
    }

    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        scene_expect(scene, &sets[i], 3, 300, 10, 1);
        subscription_set_release(&sets[i]);
    }
}

SCENE_TEST(what_a_stream_in_memory_has_dropped_is_a_gap)
{
    scene->padding_bytes = 1000;
    scene->rig->config.settings.storage = WIRE__STORAGE__STORAGE_MEMORY;
    scene->rig->config.settings.memory_retain_bytes = MIB;
    scene->rig->config.delivery.unit_queue_bytes = 256 * KIB;
    rig_start(scene->rig);
    struct subscription_set *slow = scene_subscriber(scene, NOW, "");
    scene_publish(scene, scene_publisher(scene), 10000);
    int64_t kept = scene_count(scene, "events");
    assert_in_range(kept, 500, 1100);

    struct received received;
    enum status status;
    for (int64_t n = 0; (status = scene_next(scene, slow, &received)) == STATUS_OK; n++) {
        assert_int_equal(received.n, n);
    }
    assert_int_equal(status, STATUS_GAP);
    scene_expect(scene, slow, 10000 - kept, 10000, 1, 1);

    /* A newcomer's own record makes the oldest page go, which is no loss to it. */
    struct subscription_set *late = scene_subscriber(scene, START, "");
    struct arrival gap;
    assert_int_equal(subscription_set_next(late, &gap, &scene->error), STATUS_GAP);
    assert_true(subscription_set_is_false_start(late, &gap));
    assert_false(subscription_set_is_false_start(slow, &gap));
    scene_expect(scene, late, 10000 - scene_count(scene, "events"), 10000, 1, 1);
    assert_int_equal(scene->rig->disk.files.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(from_start_replays_and_flows_into_live_delivery),
        cmocka_unit_test(a_position_that_was_kept_resumes_exactly),
        cmocka_unit_test(until_end_ends_with_no_wait_even_if_nothing_matches),
        cmocka_unit_test(a_backlog_is_matched_by_the_filters_that_held_at_each_position),
        cmocka_unit_test(events_keep_their_own_names_when_catch_up_reloads_its_filters),
        cmocka_unit_test(a_subscriber_that_does_not_read_delays_nobody_and_loses_nothing),
        cmocka_unit_test(many_stalled_laggards_do_not_stop_another),
        cmocka_unit_test(laggards_beyond_the_turns_wait_and_are_served),
        cmocka_unit_test(what_a_stream_in_memory_has_dropped_is_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
