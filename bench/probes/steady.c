/* seula-bench steady: a steady flow of events, and the pauses in it while a cluster is disturbed.
 */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "bench/common/clock.h"
#include "bench/probes/probe.h"
#include "bench/workload/workload.h"
#include "proto/base/must.h"

#define NUMBER "seula_bench_n"

enum {
    SUBSCRIBERS_MAX = 1000,
    LOOK_EVERY_MS = 100
};

struct listener {
    struct steady *steady;
    struct caller caller;
    seula_subscriber *subscriber;
    pthread_t thread;
    uint64_t received; /* These two are under the lock. */
    double longest_s;
};

struct steady {
    struct workload workload;
    uint64_t rate;
    struct caller sender;
    seula_publisher *publisher;
    _Atomic uint64_t published;
    atomic_bool stops_publishing;
    atomic_bool stops_listening;

    uint64_t listener_count;
    struct listener *listeners;
    pthread_mutex_t lock;
    pthread_cond_t has_received;
};

static void *publish(void *argument)
{
    struct steady *steady = argument;
    struct caller *sender = &steady->sender;
    struct player player = {.tape = &steady->workload.events};
    double started_s = steady_seconds();
    for (; !steady->stops_publishing; steady->published++) {
        sleep_until(started_s + (double)steady->published / (double)steady->rate);
        struct event event = player_next(&player);
        caller_load(sender, &event);
        caller_put(sender, NUMBER, steady->published);
        caller_check(sender,
                     seula_publish(steady->publisher, sender->event, PATIENCE_MS, sender->error));
    }
    player_release(&player);
    return NULL;
}

static void note_event(struct listener *listener, double pause_s)
{
    uint64_t number = caller_get(&listener->caller, NUMBER);
    if (number != listener->received) {
        caller_give_up("event %" PRIu64 " came in place of %" PRIu64, number, listener->received);
    }
    pthread_mutex_lock(&listener->steady->lock);
    listener->received++;
    listener->longest_s = fmax(listener->longest_s, pause_s);
    pthread_cond_signal(&listener->steady->has_received);
    pthread_mutex_unlock(&listener->steady->lock);
}

static void *listen_to_all(void *argument)
{
    struct listener *listener = argument;
    struct caller *caller = &listener->caller;
    double last_s = steady_seconds();
    while (!listener->steady->stops_listening) {
        seula_status status =
            seula_next(listener->subscriber, caller->event, LOOK_EVERY_MS, caller->error);
        double now_s = steady_seconds();
        if (status != SEULA_TIMEOUT || now_s - last_s > 1e-3 * PATIENCE_MS) {
            caller_check(caller, status);
            note_event(listener, now_s - last_s);
            last_s = now_s;
        }
    }
    return NULL;
}

/* It waits for all that has been published, so that a pause which is under way counts in full. */
static void report(struct steady *steady)
{
    uint64_t published = steady->published;
    double longest_s = 0;
    pthread_mutex_lock(&steady->lock);
    for (size_t i = 0; i < steady->listener_count; i++) {
        struct listener *listener = &steady->listeners[i];
        while (listener->received < published) {
            pthread_cond_wait(&steady->has_received, &steady->lock);
        }
        longest_s = fmax(longest_s, listener->longest_s);
        listener->longest_s = 0;
    }
    pthread_mutex_unlock(&steady->lock);
    printf("{\"events\": %" PRIu64 ", \"longest_pause_ms\": %.1f}\n", published, 1e3 * longest_s);
    fflush(stdout);
}

static void open_listener(struct steady *steady, const struct target *target, size_t number)
{
    const struct workload *workload = &steady->workload;
    struct listener *listener = &steady->listeners[number];
    size_t first = workload_share(workload, number, steady->listener_count);
    size_t count = workload_share(workload, number + 1, steady->listener_count) - first;
    const char **filters = must_allocate((count + 1) * sizeof *filters);
    memcpy(filters, workload->filters.items + first, count * sizeof *filters);
    filters[count] = NUMBER " >= 0";
    *listener = (struct listener){.steady = steady, .caller = caller_open(target)};
    listener->subscriber = caller_subscriber_of(&listener->caller, filters, count + 1);
    free(filters);
}

static void flow(struct steady *steady)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, publish, steady) == 0);
    for (size_t i = 0; i < steady->listener_count; i++) {
        struct listener *listener = &steady->listeners[i];
        MUST(pthread_create(&listener->thread, NULL, listen_to_all, listener) == 0);
    }
    for (int letter; (letter = getchar()) != EOF;) {
        if (letter == '\n') {
            report(steady);
        }
    }
    steady->stops_publishing = true;
    MUST(pthread_join(thread, NULL) == 0);
    report(steady);
    steady->stops_listening = true;
    for (size_t i = 0; i < steady->listener_count; i++) {
        MUST(pthread_join(steady->listeners[i].thread, NULL) == 0);
    }
}

static void measure(struct steady *steady, const struct target *target)
{
    steady->listeners = must_allocate(steady->listener_count * sizeof *steady->listeners);
    for (size_t i = 0; i < steady->listener_count; i++) {
        open_listener(steady, target, i);
    }
    steady->sender = caller_open(target);
    steady->publisher = caller_publisher(&steady->sender);
    flow(steady);
    caller_close(&steady->sender);
    for (size_t i = 0; i < steady->listener_count; i++) {
        caller_close(&steady->listeners[i].caller);
    }
    free(steady->listeners);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct steady steady = {.rate = 500,
                            .listener_count = 10,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_received = PTHREAD_COND_INITIALIZER};
    const struct count_flag flags[] = {
        {"rate", &steady.rate}, {"subscribers", &steady.listener_count}, {0}};
    struct target target;
    if (count < 4) {
        return FAIL(error, STATUS_INVALID, "give a folder, a server and a stream");
    }
    enum status status = probe_parse(count - 1, arguments + 1, flags, &target, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (steady.rate == 0 || steady.listener_count == 0 || steady.listener_count > SUBSCRIBERS_MAX) {
        return FAIL(error, STATUS_INVALID, "use a --rate of 1 or more, and 1 to %d --subscribers",
                    SUBSCRIBERS_MAX);
    }
    status = workload_read(&steady.workload, arguments[1], error);
    if (status == STATUS_OK) {
        measure(&steady, &target);
    }
    workload_release(&steady.workload);
    return status;
}

const struct command steady_command = {
    .name = "steady",
    .usage = "DIR HOST:PORT STREAM [--rate N] [--subscribers N]",
    .help =
        "Publishes DIR's events again and again, 500 a second, until stdin ends. Ten subscribers\n"
        "share DIR's filters, and each also checks that it gets every event once and in order.\n"
        "Each line on stdin is answered with the longest pause since the last, as JSON.\n",
    .run = run,
};
