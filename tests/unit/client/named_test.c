/* Acknowledgements and cursors, against a real server. */
#include <signal.h>

#include "tests/unit/client/live.h"

static void publish_range(struct live *live, int64_t first, int64_t end)
{
    seula_publisher *publisher = live_publisher(live);
    for (int64_t n = first; n < end; n++) {
        live_publish(live, publisher, n);
    }
    seula_publisher_close(publisher);
}

static void ack_last(struct live *live, seula_subscriber *subscriber)
{
    assert_ok(seula_ack(subscriber, seula_event_position(live->event), live->error));
}

LIVE_TEST(the_cursor_follows_what_is_acknowledged_and_not_what_is_read)
{
    seula_subscriber *subscriber = live_subscriber(live, "name=w", "n <> 3");
    publish_range(live, 0, 6);
    assert_int_equal(live_next(live, subscriber), 0);
    assert_int_equal(live_next(live, subscriber), 1);
    ack_last(live, subscriber);
    assert_int_equal(live_next(live, subscriber), 2);
    assert_int_equal(seula_ack(subscriber, seula_event_position(live->event) + 1000, live->error),
                     SEULA_INVALID);
    seula_subscriber_close(subscriber);

    subscriber = live_subscriber(live, "name=w", NULL);
    assert_int_equal(live_next(live, subscriber), 2);
    assert_int_equal(live_next(live, subscriber), 4);
}

LIVE_TEST(a_committed_cursor_outlives_a_kill_and_the_next_taker_supersedes)
{
    seula_subscriber *first = live_subscriber(live, "name=w", "");
    publish_range(live, 0, 2);
    assert_int_equal(live_next(live, first), 0);
    ack_last(live, first);
    assert_ok(seula_commit(first, PATIENCE_MS, live->error));
    live_end_server(live, SIGKILL);
    live_start_server(live);

    seula_subscriber *second = live_subscriber(live, "name=w", NULL);
    assert_int_equal(live_next(live, second), 1);
    assert_int_equal(seula_commit(first, PATIENCE_MS, live->error), SEULA_SUPERSEDED);
    assert_int_equal(seula_next(first, live->event, PATIENCE_MS, live->error), SEULA_SUPERSEDED);
}

LIVE_TEST(a_swap_keeps_the_backlog_with_its_old_ids)
{
    seula_subscriber_close(live_subscriber(live, "name=w", "n = 1"));
    publish_range(live, 0, 3);
    seula_subscriber *subscriber = live_subscriber(live, "name=w", "n = 2");
    publish_range(live, 0, 3);

    size_t count;
    assert_int_equal(live_next(live, subscriber), 1);
    assert_int_not_equal(seula_event_matched(live->event, &count)[0],
                         seula_subscriber_first_id(subscriber));
    assert_int_equal(live_next(live, subscriber), 2);
    assert_int_equal(seula_event_matched(live->event, &count)[0],
                     seula_subscriber_first_id(subscriber));
}

LIVE_TEST(a_bookmark_resumes_exactly_and_only_in_its_own_log)
{
    publish_range(live, 0, 3);
    seula_subscriber *subscriber = live_subscriber(live, "from=start", "");
    assert_int_equal(live_next(live, subscriber), 0);
    char settings[sizeof "from=" + SEULA_BOOKMARK_SIZE] = "from=";
    seula_subscriber_bookmark(subscriber, settings + strlen(settings));
    assert_int_equal(live_next(live, live_subscriber(live, settings, "")), 1);

    assert_ok(seula_request(live->client, "stream-delete", "s", NULL, NULL, live->error));
    publish_range(live, 0, 3);
    assert_int_equal(live_try_subscriber(live, settings, "", &subscriber), SEULA_RESET);
}

LIVE_TEST(options_that_contradict_each_other_are_refused)
{
    static const char *const wrong[] = {"group=true", "name=w key=k",
                                        "name=w group=true lockstep=set"};
    seula_subscriber *subscriber;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        assert_int_equal(live_try_subscriber(live, wrong[i], "", &subscriber), SEULA_INVALID);
    }
    live_subscriber(live, "name=w group=true", "n > 0");
    assert_int_equal(live_try_subscriber(live, "name=w group=true", "n > 1", &subscriber),
                     SEULA_CONFLICT);
}

LIVE_TEST(a_newcomer_receives_though_its_twin_has_just_left)
{
    seula_publisher *publisher = live_publisher(live);
    seula_options *options = live_options("sync=1s");
    assert_ok(seula_request(live->client, "stream-set", "s", options, NULL, live->error));
    seula_options_free(options);
    seula_subscriber *subscriber = NULL;
    for (int64_t n = 0; n < 1000; n++) {
        seula_subscriber_close(subscriber);
        subscriber = live_subscriber(live, "", "n >= 0");
        live_publish(live, publisher, n);
        assert_int_equal(live_next(live, subscriber), n);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        live_test(the_cursor_follows_what_is_acknowledged_and_not_what_is_read),
        live_test(a_committed_cursor_outlives_a_kill_and_the_next_taker_supersedes),
        live_test(a_swap_keeps_the_backlog_with_its_old_ids),
        live_test(a_bookmark_resumes_exactly_and_only_in_its_own_log),
        live_test(options_that_contradict_each_other_are_refused),
        live_test(a_newcomer_receives_though_its_twin_has_just_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
