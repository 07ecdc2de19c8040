/* The library against a real server. */
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/must.h"
#include "tests/unit/client/live.h"

LIVE_TEST(an_event_comes_back_whole_and_outlives_its_client)
{
    static const char json[] = "{\"n\":9007199254740993,\"a.b\":[],\"c\":{\"d\":null}}";
    seula_subscriber *subscriber = live_subscriber(live, "", "n > 9007199254740992");
    seula_publisher *publisher = live_publisher(live);
    assert_ok(seula_event_from_json(live->event, json, strlen(json), live->error));
    assert_ok(seula_event_set_payload(live->event, "\0\xff", 2, live->error));
    assert_ok(seula_publish(publisher, live->event, PATIENCE_MS, live->error));
    seula_event_clear(live->event);

    assert_ok(seula_next(subscriber, live->event, PATIENCE_MS, live->error));
    assert_int_equal(seula_subscriber_position(subscriber), seula_event_position(live->event) + 1);
    seula_close(live->client);
    live->client = NULL;

    const char *got;
    size_t size;
    assert_ok(seula_event_to_json(live->event, &got, NULL, live->error));
    assert_string_equal(got, json);
    assert_memory_equal(seula_event_payload(live->event, &size), "\0\xff", 2);
    assert_int_equal(size, 2);
}

LIVE_TEST(filters_come_and_go_by_id)
{
    seula_publisher *publisher = live_publisher(live);
    seula_subscriber *subscriber = live_subscriber(live, "", "n = 1");
    uint64_t id = 0;
    assert_int_equal(
        seula_subscribe(subscriber, (const char *[]){"n = 2", "n == 3"}, 2, &id, live->error),
        SEULA_INVALID);
    assert_contains(seula_error_message(live->error), "filter 1: ");
    assert_ok(seula_subscribe(subscriber, (const char *[]){"n > 0", "n = 2"}, 2, &id, live->error));
    assert_int_equal(id, 1);
    assert_ok(seula_unsubscribe(subscriber, &id, 1, live->error));
    live_publish(live, publisher, 3);
    live_publish(live, publisher, 2);
    assert_ok(seula_swap(subscriber, (const char *[]){"n = 4"}, 1, &id, live->error));
    live_publish(live, publisher, 1);
    live_publish(live, publisher, 4);

    size_t count;
    assert_int_equal(live_next(live, subscriber), 2);
    assert_int_equal(seula_event_matched(live->event, &count)[0], 2);
    assert_int_equal(live_next(live, subscriber), 4);
    assert_int_equal(seula_event_matched(live->event, &count)[0], id);
    assert_int_equal(count, 1);
}

LIVE_TEST(an_event_at_the_limit_passes_and_one_beyond_it_harms_nothing)
{
    enum {
        LIMIT_BYTES = 1 << 20
    };
    char *payload = must_allocate(LIMIT_BYTES + 1);
    seula_publisher *publisher = live_publisher(live);
    assert_ok(seula_event_set_payload(live->event, payload, LIMIT_BYTES + 1, live->error));
    assert_int_equal(seula_publish(publisher, live->event, 0, live->error), SEULA_LIMIT);
    assert_contains(seula_error_message(live->error), "max-event-size");
    assert_ok(seula_event_set_payload(live->event, payload, LIMIT_BYTES, live->error));
    for (int i = 0; i < 5; i++) {
        assert_ok(seula_publish(publisher, live->event, PATIENCE_MS, live->error));
    }
    free(payload);

    seula_subscriber *subscriber = live_subscriber(live, "from=start", "");
    for (int i = 0; i < 5; i++) {
        size_t size;
        assert_ok(seula_next(subscriber, live->event, PATIENCE_MS, live->error));
        seula_event_payload(live->event, &size);
        assert_int_equal(size, LIMIT_BYTES);
    }
}

LIVE_TEST(the_descriptor_is_readable_while_there_is_something_to_read)
{
    live_reconnect(live, "reconnect-timeout=50ms");
    seula_subscriber *subscriber = live_subscriber(live, "", "");
    struct pollfd watched = {.events = POLLIN};
    assert_ok(seula_subscriber_fd(subscriber, &watched.fd, live->error));
    assert_int_equal(poll(&watched, 1, 0), 0);

    live_publish(live, live_publisher(live), 7);
    assert_int_equal(poll(&watched, 1, PATIENCE_MS), 1);
    assert_ok(seula_next(subscriber, live->event, 0, live->error));
    assert_int_equal(seula_next(subscriber, live->event, 0, live->error), SEULA_TIMEOUT);
    assert_int_equal(poll(&watched, 1, 0), 0);

    assert_int_equal(live_end_server(live, SIGTERM), 0);
    assert_int_equal(poll(&watched, 1, PATIENCE_MS), 1);
    assert_int_equal(seula_next(subscriber, live->event, 0, live->error), SEULA_UNAVAILABLE);
}

LIVE_TEST(a_stopped_server_is_a_timeout_and_a_killed_one_leaves_events_unconfirmed)
{
    live_reconnect(live, "reconnect-timeout=50ms");
    seula_publisher *publisher = live_publisher(live);
    live_publish(live, publisher, 1);
    siginfo_t stopped;
    assert_int_equal(kill(live->server, SIGSTOP), 0);
    assert_int_equal(waitid(P_PID, (id_t)live->server, &stopped, WSTOPPED), 0);

    assert_ok(seula_publish(publisher, live->event, 0, live->error));
    assert_int_equal(seula_flush(publisher, 1, live->error), SEULA_TIMEOUT);
    seula_options *hasty = live_options("request-timeout=1ms");
    assert_int_equal(seula_request(live->client, "status", NULL, hasty, NULL, live->error),
                     SEULA_TIMEOUT);
    seula_options_free(hasty);
    live_end_server(live, SIGKILL);

    assert_int_equal(seula_flush(publisher, PATIENCE_MS, live->error), SEULA_UNCONFIRMED);
    assert_contains(seula_error_message(live->error), live->address);
    assert_int_equal(seula_publisher_acknowledged(publisher), 1);
    assert_int_equal(seula_request(live->client, "status", NULL, NULL, NULL, live->error),
                     SEULA_UNAVAILABLE);
}

LIVE_TEST(of_several_servers_the_one_that_answers_is_used)
{
    /* A port that is ours, and on which nothing listens. */
    int deaf = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    MUST(bind(deaf, (struct sockaddr *)&address, sizeof address) == 0 &&
         getsockname(deaf, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    char servers[128];
    int size = snprintf(servers, sizeof servers, "127.0.0.1:%d", ntohs(address.sin_port));
    seula_options *options;
    seula_client *client;
    assert_ok(seula_options_new(&options));
    assert_ok(seula_options_set(options, "connect-timeout", "50ms", live->error));
    assert_int_equal(seula_connect(servers, options, &client, live->error), SEULA_UNAVAILABLE);
    assert_contains(seula_error_message(live->error), servers);

    snprintf(servers + size, sizeof servers - (size_t)size, ", %s", live->address);
    assert_ok(seula_connect(servers, NULL, &client, live->error));
    assert_ok(seula_request(client, "status", NULL, NULL, NULL, live->error));
    seula_close(client);
    seula_options_free(options);
    close(deaf);
}

enum {
    THREADS = 3,
    EVENTS_EACH = 5000
};

struct worker {
    pthread_t thread;
    seula_client *client;
    seula_publisher *publisher;
    seula_subscriber *subscriber;
    int64_t number;
    uint64_t order_hash; /* Of the events as they came. */
    bool is_right;
};

static void *publish_counter(void *argument)
{
    struct worker *worker = argument;
    seula_event *event;
    bool is_right = seula_event_new(&event) == SEULA_OK;
    for (int64_t n = 0; n < EVENTS_EACH && is_right; n++) {
        is_right = seula_event_set_int(event, "thread", worker->number, NULL) == SEULA_OK &&
                   seula_event_set_int(event, "n", n, NULL) == SEULA_OK &&
                   seula_publish(worker->publisher, event, PATIENCE_MS, NULL) == SEULA_OK;
        uint64_t id;
        if (is_right && n % 1000 == 0) {
            is_right = seula_subscribe(worker->subscriber, (const char *[]){"n < 0"}, 1, &id,
                                       NULL) == SEULA_OK &&
                       seula_unsubscribe(worker->subscriber, &id, 1, NULL) == SEULA_OK &&
                       seula_request(worker->client, "status", NULL, NULL, NULL, NULL) == SEULA_OK;
        }
    }
    worker->is_right = is_right && seula_flush(worker->publisher, PATIENCE_MS, NULL) == SEULA_OK;
    seula_event_free(event);
    return NULL;
}

static void *follow_counters(void *argument)
{
    struct worker *worker = argument;
    seula_event *event;
    int64_t expected[THREADS] = {0};
    worker->is_right = seula_event_new(&event) == SEULA_OK;
    for (int i = 0; i < THREADS * EVENTS_EACH && worker->is_right; i++) {
        int64_t thread = 0;
        int64_t n = 0;
        worker->is_right = seula_next(worker->subscriber, event, PATIENCE_MS, NULL) == SEULA_OK &&
                           seula_event_get_int(event, "thread", &thread, NULL) == SEULA_OK &&
                           seula_event_get_int(event, "n", &n, NULL) == SEULA_OK &&
                           n == expected[thread]++;
        worker->order_hash = worker->order_hash * 31 + (uint64_t)thread;
    }
    seula_event_free(event);
    return NULL;
}

LIVE_TEST(threads_share_a_client_and_all_see_one_order)
{
    seula_publisher *shared = live_publisher(live);
    struct worker workers[2 * THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.client = live->client,
                                     .publisher = i == 0 ? live_publisher(live) : shared,
                                     .subscriber = live_subscriber(live, "", "n >= 0"),
                                     .number = i};
        workers[THREADS + i] = workers[i];
    }
    for (int i = 0; i < 2 * THREADS; i++) {
        MUST(pthread_create(&workers[i].thread, NULL,
                            i < THREADS ? publish_counter : follow_counters, &workers[i]) == 0);
    }
    for (int i = 0; i < 2 * THREADS; i++) {
        MUST(pthread_join(workers[i].thread, NULL) == 0);
    }

    for (int i = 0; i < THREADS; i++) {
        assert_true(workers[i].is_right && workers[THREADS + i].is_right);
        assert_int_equal(workers[THREADS + i].order_hash, workers[THREADS].order_hash);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        live_test(an_event_comes_back_whole_and_outlives_its_client),
        live_test(filters_come_and_go_by_id),
        live_test(an_event_at_the_limit_passes_and_one_beyond_it_harms_nothing),
        live_test(the_descriptor_is_readable_while_there_is_something_to_read),
        live_test(a_stopped_server_is_a_timeout_and_a_killed_one_leaves_events_unconfirmed),
        live_test(of_several_servers_the_one_that_answers_is_used),
        live_test(threads_share_a_client_and_all_see_one_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
