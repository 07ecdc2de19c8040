#include "tests/unit/path/scene.h"

enum {
    NO_POISON = -1
};

static struct subscription_set *join(struct scene *scene, const char *key)
{
    struct subscriber_start start = {.name = name_of_bytes(bytes_from_text("work")),
                                     .is_group = true,
                                     .key = name_of_bytes(bytes_from_text(key))};
    return scene_subscriber_at(scene, start, (struct filter_change){ADDS("")});
}

struct shift {
    int64_t handled;
    int64_t highest;
    int64_t poison_tries;
    uint64_t poison_position;
};

/* The member acknowledges all that has come, except the event with n = `poison`. */
static void work(struct scene *scene, struct subscription_set *member, int64_t poison,
                 struct shift *shift)
{
    for (struct received received; scene_next(scene, member, &received) == STATUS_OK;) {
        shift->highest = MAX(shift->highest, received.n);
        if (received.n == poison) {
            shift->poison_tries++;
            shift->poison_position = received.position;
        } else {
            assert_ok(subscription_set_ack(member, received.position, NULL));
            shift->handled++;
        }
    }
}

static void work_for(struct scene *scene, struct subscription_set *member, int64_t poison,
                     struct shift *shift, unsigned seconds)
{
    for (unsigned tick = 0; tick < 10 * seconds; tick++) {
        work(scene, member, poison, shift);
        rig_wait_ms(scene->rig, 100);
    }
}

static void expect_dead_letter(struct scene *scene, int64_t n)
{
    scene->stream = "quakes.dead";
    struct subscription_set *letters = scene_subscriber(scene, START, "");
    scene_expect(scene, letters, n, n + 1, 1, 1);
    scene_expect_status(scene, letters, STATUS_TIMEOUT);
}

SCENE_TEST(a_group_goes_at_most_4096_events_beyond_its_cursor)
{
    rig_start(scene->rig);
    struct subscription_set *member = join(scene, "");
    scene_publish(scene, scene_publisher(scene), 5000);
    struct shift shift = {0};

    work_for(scene, member, 100, &shift, 10);

    assert_int_equal(shift.highest, 100 + 4095);
    assert_int_equal(member->inbox.position, shift.poison_position);
    assert_ok(subscription_set_ack(member, shift.poison_position, NULL));
    work_for(scene, member, NO_POISON, &shift, 10);
    assert_int_equal(shift.handled, 4999);
}

SCENE_TEST(members_that_keep_up_get_even_shares)
{
    rig_start(scene->rig);
    struct subscription_set *members[4];
    struct shift shifts[4] = {0};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        members[i] = join(scene, "");
    }
    struct outbox *publisher = scene_publisher(scene);

    /* So few at a time that the first in line could take them all. */
    for (int round = 0; round < 400; round++) {
        scene_publish(scene, publisher, 3);
        for (size_t i = 0; i < COUNT_OF(members); i++) {
            work(scene, members[i], NO_POISON, &shifts[i]);
        }
    }

    for (size_t i = 0; i < COUNT_OF(members); i++) {
        assert_in_range(shifts[i].handled, 285, 315);
    }
}

SCENE_TEST(an_event_that_is_never_acknowledged_is_the_only_dead_letter)
{
    scene->rig->config.delivery.ack_timeout_ms = 2000;
    rig_start(scene->rig);
    struct subscription_set *member = join(scene, "v");
    scene_publish(scene, scene_publisher(scene), 100);
    struct shift shift = {0};

    work_for(scene, member, 42, &shift, 30);

    assert_int_equal(shift.poison_tries, 5);
    assert_int_equal(shift.handled, 99);
    assert_true(member->inbox.position > shift.poison_position);
    expect_dead_letter(scene, 42);
}

/* False if the member met the poison, and crashed with all else that it had been sent. */
static bool survives(struct scene *scene, int64_t poison, bool *is_handled)
{
    struct subscription_set *member = join(scene, "");
    struct rig_client *client = scene->rig->clients.items[scene->rig->clients.count - 1];
    for (int tick = 0; tick < 20; tick++, rig_wait_ms(scene->rig, 100)) {
        for (struct received received; scene_next(scene, member, &received) == STATUS_OK;) {
            if (received.n == poison) {
                client->is_cut_off = true;
                subscription_set_release(member);
                *member = (struct subscription_set){0};
                switchboard_end_peer(scene->rig->board, client->peer,
                                     &(struct error){STATUS_UNAVAILABLE, "it crashed"});
                return false;
            }
            is_handled[received.n] = true;
            assert_ok(subscription_set_ack(member, received.position, NULL));
        }
    }
    return true;
}

SCENE_TEST(an_event_that_crashes_members_takes_no_neighbour_with_it)
{
    rig_start(scene->rig);
    subscription_set_release(join(scene, ""));
    *scene->subscribers.items[0] = (struct subscription_set){0};
    bool is_handled[100] = {0};
    scene_publish(scene, scene_publisher(scene), COUNT_OF(is_handled));

    for (int crashes = 0; crashes < 5; crashes++) {
        assert_false(survives(scene, 42, is_handled));
    }

    assert_true(survives(scene, 42, is_handled));
    for (size_t n = 0; n < COUNT_OF(is_handled); n++) {
        assert_int_equal(is_handled[n], n != 42);
    }
    expect_dead_letter(scene, 42);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_goes_at_most_4096_events_beyond_its_cursor),
        cmocka_unit_test(members_that_keep_up_get_even_shares),
        cmocka_unit_test(an_event_that_is_never_acknowledged_is_the_only_dead_letter),
        cmocka_unit_test(an_event_that_crashes_members_takes_no_neighbour_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
