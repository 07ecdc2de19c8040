/* Groups, lockstep sets and reconnects, with several threads on one client. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#include "proto/base/must.h"
#include "tests/unit/client/live.h"

enum {
    THREADS = 4,
    KEYS = 7,
    EVENTS = 3000,
    LONE_EVENTS = 200,
    RESTARTS = 3,
    LOOK_UP_MS = 20
};

struct crew {
    seula_publisher *publisher;
    atomic_llong handled;
    atomic_llong handled_by_key[KEYS];
    sem_t milestones;
    struct hand {
        struct crew *crew;
        pthread_t thread;
        seula_subscriber *subscriber;
        seula_event *event;
        int64_t number;
    } hands[THREADS];
};

/* cmocka's checks belong to the main thread, so the others use MUST. */
static void start(struct crew *crew, void *(*work)(void *hand))
{
    for (int i = 0; i < THREADS; i++) {
        struct hand *hand = &crew->hands[i];
        hand->crew = crew;
        hand->number = i;
        assert_ok(seula_event_new(&hand->event));
        MUST(pthread_create(&hand->thread, NULL, work, hand) == 0);
    }
}

static void join(struct crew *crew)
{
    for (int i = 0; i < THREADS; i++) {
        MUST(pthread_join(crew->hands[i].thread, NULL) == 0);
        seula_event_free(crew->hands[i].event);
    }
}

static void publish(seula_publisher *publisher, seula_event *event, int64_t key, int64_t n)
{
    MUST(seula_event_set_int(event, "key", key, NULL) == SEULA_OK &&
         seula_event_set_int(event, "n", n, NULL) == SEULA_OK &&
         seula_publish(publisher, event, PATIENCE_MS, NULL) == SEULA_OK);
}

static void publish_all(struct live *live)
{
    seula_publisher *publisher = live_publisher(live);
    for (int64_t n = 0; n < EVENTS; n++) {
        publish(publisher, live->event, n % KEYS, n);
    }
    assert_ok(seula_flush(publisher, PATIENCE_MS, live->error));
}

static int64_t n_of(const seula_event *event)
{
    int64_t n = -1;
    MUST(seula_event_get_int(event, "n", &n, NULL) == SEULA_OK);
    return n;
}

static int64_t next(struct hand *hand)
{
    MUST(seula_next(hand->subscriber, hand->event, PATIENCE_MS, NULL) == SEULA_OK);
    return n_of(hand->event);
}

static void ack(struct hand *hand)
{
    MUST(seula_ack(hand->subscriber, seula_event_position(hand->event), NULL) == SEULA_OK);
}

static void *work_in_group(void *argument)
{
    struct hand *hand = argument;
    for (int idle_ms = 0; hand->crew->handled < EVENTS;) {
        seula_status status = seula_next(hand->subscriber, hand->event, LOOK_UP_MS, NULL);
        if (status == SEULA_TIMEOUT) {
            idle_ms += LOOK_UP_MS;
            MUST(idle_ms < PATIENCE_MS);
            continue;
        }
        MUST(status == SEULA_OK);
        int64_t n = n_of(hand->event);
        MUST(hand->crew->handled_by_key[n % KEYS]++ == n / KEYS);
        ack(hand);
        hand->crew->handled++;
    }
    MUST(seula_commit(hand->subscriber, PATIENCE_MS, NULL) == SEULA_OK);
    return NULL;
}

LIVE_TEST(a_group_handles_each_key_once_and_in_order)
{
    static const char settings[] = "name=pool group=true key=key until=end";
    struct crew crew = {0};
    for (int i = 0; i < THREADS; i++) {
        /* The last two threads share a member. */
        crew.hands[i].subscriber = i < THREADS - 1
                                       ? live_subscriber(live, "name=pool group=true key=key", "")
                                       : crew.hands[i - 1].subscriber;
    }
    start(&crew, work_in_group);
    publish_all(live);
    join(&crew);

    assert_int_equal(
        seula_next(live_subscriber(live, settings, ""), live->event, PATIENCE_MS, NULL), SEULA_END);
}

static void *work_in_step(void *argument)
{
    struct hand *hand = argument;
    for (int64_t n = 0; n < EVENTS; n++) {
        MUST(next(hand) == n);
        MUST(hand->crew->handled++ / THREADS == n);
        ack(hand);
        if (hand->number == 0 && n == EVENTS / 2) {
            MUST(sem_post(&hand->crew->milestones) == 0);
        }
    }
    return NULL;
}

LIVE_TEST(a_lockstep_set_stays_in_step_through_a_restart)
{
    struct crew crew = {0};
    MUST(sem_init(&crew.milestones, 0, 0) == 0);
    for (int i = 0; i < THREADS; i++) {
        crew.hands[i].subscriber = live_subscriber(live, "lockstep=set", "");
    }
    publish_all(live);
    start(&crew, work_in_step);
    MUST(sem_wait(&crew.milestones) == 0);
    live_end_server(live, SIGKILL);
    live_start_server(live);
    join(&crew);
    sem_destroy(&crew.milestones);
}

/* It reads its own events back, and changes its filters, while the server comes and goes. */
static void *echo(void *argument)
{
    enum {
        BURST = 50
    };
    struct hand *hand = argument;
    for (int64_t first = 0; first < EVENTS; first += BURST) {
        uint64_t id;
        for (int64_t n = first; n < first + BURST; n++) {
            publish(hand->crew->publisher, hand->event, hand->number, n);
        }
        if (hand->number == 0 && first % (EVENTS / RESTARTS) == BURST) {
            MUST(sem_post(&hand->crew->milestones) == 0);
        }
        MUST(seula_subscribe(hand->subscriber, (const char *[]){"n < 0"}, 1, &id, NULL) ==
             SEULA_OK);
        MUST(id == (uint64_t)(first / BURST) + 1);
        for (int64_t n = first; n < first + BURST; n++) {
            MUST(next(hand) == n);
        }
        ack(hand);
    }
    return NULL;
}

LIVE_TEST(restarts_are_invisible_to_every_thread)
{
    struct crew crew = {.publisher = live_publisher(live)};
    MUST(sem_init(&crew.milestones, 0, 0) == 0);
    for (int i = 0; i < THREADS; i++) {
        char filter[32];
        char name[32];
        snprintf(filter, sizeof filter, "key = %d", i);
        snprintf(name, sizeof name, "name=w%d", i);
        crew.hands[i].subscriber = live_subscriber(live, i % 2 == 0 ? name : "", filter);
    }
    start(&crew, echo);
    for (int i = 0; i < RESTARTS; i++) {
        MUST(sem_wait(&crew.milestones) == 0);
        live_end_server(live, i == 1 ? SIGTERM : SIGKILL);
        live_start_server(live);
    }
    join(&crew);
    sem_destroy(&crew.milestones);
    assert_ok(seula_flush(crew.publisher, PATIENCE_MS, live->error));
    assert_int_equal(seula_publisher_acknowledged(crew.publisher), THREADS * EVENTS);
}

static void *read_alone(void *argument)
{
    struct hand *hand = argument;
    for (int64_t n = 0; n < LONE_EVENTS; n++) {
        MUST(next(hand) == n);
        MUST(sem_post(&hand->crew->milestones) == 0);
    }
    return NULL;
}

/* The only subscriber of a client does the I/O while it waits, and so for the other callers too. */
LIVE_TEST(a_lone_reader_and_other_callers_never_keep_each_other_waiting)
{
    struct crew crew = {.publisher = live_publisher(live)};
    struct hand hand = {.crew = &crew};
    seula_client *client;
    MUST(sem_init(&crew.milestones, 0, 0) == 0);
    assert_ok(seula_event_new(&hand.event));
    assert_ok(seula_connect(live->address, NULL, &client, live->error));
    assert_ok(seula_subscriber_open(client, "s", (const char *[]){""}, 1, NULL, &hand.subscriber,
                                    live->error));
    MUST(pthread_create(&hand.thread, NULL, read_alone, &hand) == 0);
    for (int64_t n = 0; n < LONE_EVENTS; n++) {
        seula_publisher *own = NULL;
        if (n == LONE_EVENTS / 2) {
            live_end_server(live, SIGKILL);
            live_start_server(live);
        } else if (n % 10 == 3) {
            assert_ok(seula_request(client, "stream-list", NULL, NULL, NULL, live->error));
        } else if (n % 10 == 6) {
            assert_ok(seula_subscribe(hand.subscriber, (const char *[]){"n < 0"}, 1, NULL, NULL));
        } else if (n % 10 == 9) {
            assert_ok(seula_publisher_open(client, "s", NULL, &own, live->error));
        }
        live_publish(live, own != NULL ? own : crew.publisher, n);
        seula_publisher_close(own);
        MUST(sem_wait(&crew.milestones) == 0);
    }
    MUST(pthread_join(hand.thread, NULL) == 0);
    assert_int_equal(seula_next(hand.subscriber, hand.event, 1, NULL), SEULA_TIMEOUT);
    seula_close(client);
    seula_event_free(hand.event);
    sem_destroy(&crew.milestones);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        live_test(a_group_handles_each_key_once_and_in_order),
        live_test(a_lockstep_set_stays_in_step_through_a_restart),
        live_test(restarts_are_invisible_to_every_thread),
        live_test(a_lone_reader_and_other_callers_never_keep_each_other_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
