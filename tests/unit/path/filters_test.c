#include <stdio.h>

#include "proto/base/must.h"
#include "tests/unit/path/scene.h"

SCENE_TEST(an_event_comes_once_with_every_id_that_it_matched)
{
    rig_start(scene->rig);
    struct subscription_set *subscriber =
        scene_subscriber_at(scene, (struct subscriber_start){0},
                            (struct filter_change){ADDS("v = 3", "v > 8", "v IN (3, 4)")});
    scene_publish(scene, scene_publisher(scene), 10);

    scene_expect(scene, subscriber, 3, 4, 1, 1 | 4);
    scene_expect(scene, subscriber, 4, 5, 1, 4);
    scene_expect(scene, subscriber, 9, 10, 1, 2);
    scene_expect_status(scene, subscriber, STATUS_TIMEOUT);
}

SCENE_TEST(an_event_crosses_the_wire_to_its_one_subscriber_among_ten_thousand)
{
    enum {
        USERS = 10000,
        CHOSEN = 7341
    };
    struct rig *rig = scene->rig;
    rig_start(rig);
    for (int user = 0; user < USERS; user++) {
        char filter[32];
        snprintf(filter, sizeof filter, "v = %d", user);
        assert_ok(scene_subscriber(scene, NOW, filter)->failure.status);
    }
    struct outbox *publisher = scene_publisher(scene);
    for (int user = 0; user < USERS; user++) {
        rig->clients.items[user]->received_bytes = 0;
    }

    assert_ok(scene_offer(scene, publisher, CHOSEN));
    rig_settle(rig);

    for (int user = 0; user < USERS; user++) {
        assert_int_equal(rig->clients.items[user]->received_bytes > 0, user == CHOSEN);
    }
    scene_expect(scene, scene->subscribers.items[CHOSEN], 0, 1, 1, 1);
}

SCENE_TEST(of_two_identical_filters_the_one_that_stays_goes_on)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *both = scene_subscriber_at(
        scene, (struct subscriber_start){0}, (struct filter_change){ADDS("v = 1", "v = 1")});
    struct subscription_set *leaver = scene_subscriber(scene, NOW, "v = 1");
    scene_publish(scene, publisher, 10);

    assert_ok(scene_change(scene, both,
                           (struct filter_change){.removes = &(uint64_t){0}, .remove_count = 1}));
    subscription_set_release(leaver);
    scene_publish(scene, publisher, 20);

    scene_expect(scene, both, 1, 10, 10, 1 | 2);
    scene_expect(scene, both, 11, 30, 10, 2);
    scene_expect_status(scene, both, STATUS_TIMEOUT);
    assert_int_equal(scene_filters_held(scene), 1);
}

SCENE_TEST(a_newcomer_receives_as_another_with_its_filter_leaves)
{
    rig_start(scene->rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *old = scene_subscriber(scene, NOW, "v >= 0");
    for (int round = 0; round < 1000; round++) {
        subscription_set_release(old);
        old = scene_subscriber(scene, NOW, "v >= 0");
        scene_publish(scene, publisher, 1);
        scene_expect(scene, old, round, round + 1, 1, 1);
    }
}

/* Enough filters for several chunks. Free the result. */
static const char **many_filters(size_t count, const char *filter)
{
    const char **filters = must_allocate(count * sizeof *filters);
    for (size_t i = 0; i < count; i++) {
        filters[i] = filter;
    }
    return filters;
}

SCENE_TEST(a_bad_filter_in_a_late_chunk_refuses_the_whole_change)
{
    rig_start(scene->rig);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "v = 1");
    const char **filters = many_filters(5000, "v = 2");
    filters[3000] = "v == 2";

    assert_int_equal(scene_change(scene, subscriber,
                                  (struct filter_change){
                                      .removes_all = true, .adds = filters, .add_count = 5000}),
                     STATUS_INVALID);
    assert_contains(subscriber->changer.outcome.message, "filter 3000: ");
    assert_int_equal(scene_filters_held(scene), 1);

    assert_ok(scene_change(scene, subscriber, (struct filter_change){ADDS("v = 3")}));
    scene_publish(scene, scene_publisher(scene), 10);
    scene_expect(scene, subscriber, 1, 2, 1, 1);
    scene_expect(scene, subscriber, 3, 4, 1, 2);
    scene_expect_status(scene, subscriber, STATUS_TIMEOUT);
    free(filters);
}

SCENE_TEST(a_swap_in_many_chunks_takes_effect_at_one_position)
{
    struct rig *rig = scene->rig;
    rig_start(rig);
    struct outbox *publisher = scene_publisher(scene);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "v = 0");
    const char **filters = many_filters(5000, "v = -1");
    filters[1] = filters[63] = "v = 0";

    subscription_set_change(
        subscriber,
        &(struct filter_change){.removes_all = true, .adds = filters, .add_count = 5000});
    /* Events go in between the chunks. */
    for (size_t chunks = rig->to_server.count; chunks > 0; chunks--) {
        assert_ok(scene_offer(scene, publisher, 0));
        outbox_hurry(publisher);
        struct rig_frame publish = FIFO_LAST(&rig->to_server);
        for (size_t i = rig->to_server.count - 1; i > 0; i--) {
            FIFO_AT(&rig->to_server, i) = FIFO_AT(&rig->to_server, i - 1);
        }
        FIFO_FIRST(&rig->to_server) = publish;
        assert_true(rig_step(rig, RIG_TO_SERVER) && rig_step(rig, RIG_TO_SERVER));
    }
    int64_t before = scene->published;
    assert_ok(scene_offer(scene, publisher, 0));

    assert_true(before >= 5);
    scene_expect(scene, subscriber, 0, before, 1, 1);
    scene_expect(scene, subscriber, before, before + 1, 1, 2 | UINT64_C(1) << 63);
    free(filters);
}

/* So many take several steps to load: into the lane, into the lane of a restart, and into a
 * catch-up. */
SCENE_TEST(every_way_to_load_many_filters_ends_with_all_of_them_matched)
{
    enum {
        COUNT = 20000
    };
    const char **filters = many_filters(COUNT, "v IN (-1, -2)");
    filters[1] = "v = 3";
    filters[COUNT - 1] = "v = 8";
    struct filter_change change = {.adds = filters, .add_count = COUNT};
    rig_start(scene->rig);
    struct subscription_set *named =
        scene_subscriber_at(scene, (struct subscriber_start){.name.text = "many"}, change);
    scene_publish(scene, scene_publisher(scene), 5);
    scene_expect(scene, named, 3, 4, 1, 2);

    rig_start(scene->rig);
    rig_wait(scene->rig, 2);
    scene_publish(scene, scene_publisher(scene), 5);
    struct subscription_set *late =
        scene_subscriber_at(scene, (struct subscriber_start){.kind = START}, change);

    scene_expect(scene, named, 8, 9, 1, 0);
    scene_expect(scene, late, 3, 4, 1, 2);
    scene_expect(scene, late, 8, 9, 1, 0);
    free(filters);
}

SCENE_TEST(max_subscriptions_counts_what_would_be_left)
{
    scene->rig->config.settings.subscriptions_max = 3;
    rig_start(scene->rig);
    struct subscription_set *first = scene_subscriber(scene, NOW, "v = 1");
    struct subscription_set *second = scene_subscriber(scene, NOW, "v = 2");

    assert_int_equal(scene_change(scene, first, (struct filter_change){ADDS("a", "b")}),
                     STATUS_LIMIT);
    assert_contains(first->changer.outcome.message, "max-subscriptions (3)");
    assert_ok(
        scene_change(scene, first, (struct filter_change){.removes_all = true, ADDS("a", "b")}));
    subscription_set_release(second);
    rig_settle(scene->rig);
    assert_ok(scene_change(scene, first, (struct filter_change){ADDS("c")}));
    assert_int_equal(scene_count(scene, "subscriptions"), 3);
}

SCENE_TEST(removing_an_unknown_id_removes_nothing)
{
    rig_start(scene->rig);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "v = 1");

    assert_int_equal(
        scene_change(scene, subscriber,
                     (struct filter_change){.removes = (uint64_t[]){0, 9}, .remove_count = 2}),
        STATUS_NOT_FOUND);

    assert_int_equal(scene_count(scene, "subscriptions"), 1);
}

SCENE_TEST(a_silent_subscriber_is_removed_and_an_idle_one_is_not)
{
    rig_start(scene->rig);
    struct subscription_set *idle = scene_subscriber(scene, NOW, "v = 1");
    struct subscription_set *silent = scene_subscriber(scene, NOW, "v = 2");
    scene->rig->clients.items[1]->is_suspended = true;

    rig_wait(scene->rig, 70);
    assert_int_equal(scene_count(scene, "subscribers"), 2);
    rig_wait(scene->rig, 10);

    assert_int_equal(scene_filters_held(scene), 1);
    scene->rig->clients.items[1]->is_suspended = false;
    rig_wait(scene->rig, 1);
    scene_expect_status(scene, silent, STATUS_EXPIRED);
    scene_publish(scene, scene_publisher(scene), 2);
    scene_expect(scene, idle, 1, 2, 1, 1);
}

SCENE_TEST(a_rare_filter_learns_how_far_the_stream_has_got)
{
    rig_start(scene->rig);
    struct subscription_set *subscriber = scene_subscriber(scene, NOW, "v = 99");
    scene_publish(scene, scene_publisher(scene), 500);

    rig_wait_ms(scene->rig, 1100);

    assert_false(inbox_has_news(&subscriber->inbox));
    assert_int_equal(subscriber->inbox.position, scene_count(scene, "end"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_comes_once_with_every_id_that_it_matched),
        cmocka_unit_test(an_event_crosses_the_wire_to_its_one_subscriber_among_ten_thousand),
        cmocka_unit_test(of_two_identical_filters_the_one_that_stays_goes_on),
        cmocka_unit_test(a_newcomer_receives_as_another_with_its_filter_leaves),
        cmocka_unit_test(a_bad_filter_in_a_late_chunk_refuses_the_whole_change),
        cmocka_unit_test(a_swap_in_many_chunks_takes_effect_at_one_position),
        cmocka_unit_test(every_way_to_load_many_filters_ends_with_all_of_them_matched),
        cmocka_unit_test(max_subscriptions_counts_what_would_be_left),
        cmocka_unit_test(removing_an_unknown_id_removes_nothing),
        cmocka_unit_test(a_silent_subscriber_is_removed_and_an_idle_one_is_not),
        cmocka_unit_test(a_rare_filter_learns_how_far_the_stream_has_got),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
