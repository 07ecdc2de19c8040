#include "bench/elastic/traffic.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "bench/common/clock.h"
#include "proto/base/must.h"
#include "proto/base/random.h"

#define TICK_S 0.005 /* The publisher wakes no more often. */

enum {
    SLOTS_EACH = 1000,
    LOOK_EVERY_MS = 50
};

struct listener {
    seula_subscriber *subscriber;
    uint64_t sent;
    uint64_t received;
};

/* Of the events that were delivered. */
struct deliveries {
    double late; /* By the second in which they were due. The rest are by that of delivery. */
    double count;
    double waited_s;
    double overdue_s;
};

struct traffic {
    const struct trace *trace;
    double promise_s;
    uint32_t stride;
    double start_s;

    struct caller sender;
    seula_publisher *publisher;
    pthread_t sending;
    uint64_t published;
    _Atomic uint64_t expected;
    atomic_bool has_sent_all;

    struct caller receiver;
    struct listener *listeners;
    struct pollfd *descriptors;
    uint32_t listener_count;
    pthread_t receiving;
    uint64_t received;
    struct deliveries *deliveries; /* For each second. */
};

struct traffic *traffic_open(const struct target *target, const struct trace *trace,
                             const struct options *options, uint32_t stride)
{
    struct traffic *traffic = must_allocate(sizeof *traffic);
    uint32_t count = options->subscribers;
    *traffic =
        (struct traffic){.trace = trace,
                         .promise_s = options->promise_s,
                         .stride = stride,
                         .sender = caller_open(target),
                         .receiver = caller_open(target),
                         .listeners = must_allocate(count * sizeof *traffic->listeners),
                         .descriptors = must_allocate(count * sizeof *traffic->descriptors),
                         .listener_count = count,
                         .deliveries = must_allocate(trace->seconds * sizeof *traffic->deliveries)};
    traffic->publisher = caller_publisher(&traffic->sender);
    for (uint32_t i = 0; i < count; i++) {
        char filter[80];
        uint64_t first = (uint64_t)i * stride * SLOTS_EACH;
        snprintf(filter, sizeof filter, "slot >= %" PRIu64 " AND slot < %" PRIu64, first,
                 first + SLOTS_EACH);
        seula_subscriber *subscriber = caller_subscriber(&traffic->receiver, filter);
        traffic->listeners[i].subscriber = subscriber;
        traffic->descriptors[i].events = POLLIN;
        caller_check(
            &traffic->receiver,
            seula_subscriber_fd(subscriber, &traffic->descriptors[i].fd, traffic->receiver.error));
    }
    return traffic;
}

static void publish(struct traffic *traffic, double due_s)
{
    struct caller *sender = &traffic->sender;
    uint64_t stripe = (uint64_t)traffic->stride * SLOTS_EACH;
    uint64_t slot = random_mix(++traffic->published) % (stripe * traffic->listener_count);
    bool matches = slot % stripe < SLOTS_EACH;
    caller_put(sender, "slot", slot);
    caller_put(sender, "due_us", (uint64_t)(1e6 * due_s));
    caller_put(sender, "rank", matches ? traffic->listeners[slot / stripe].sent++ : UINT32_MAX);
    traffic->expected += matches;
    caller_check(sender,
                 seula_publish(traffic->publisher, sender->event, PATIENCE_MS, sender->error));
}

static void *send_all(void *argument)
{
    struct traffic *traffic = argument;
    double before = 0; /* The events of earlier seconds. */
    for (size_t second = 0; second < traffic->trace->seconds; second++) {
        double rate = trace_rate(traffic->trace, second);
        for (double next; (next = (double)traffic->published + 0.5) < before + rate;) {
            double due_s = (double)second + (next - before) / rate;
            if (traffic->start_s + due_s > steady_seconds()) {
                sleep_until(traffic->start_s + TICK_S * ceil(due_s / TICK_S));
            }
            publish(traffic, due_s);
        }
        before += rate;
    }
    caller_check(&traffic->sender,
                 seula_flush(traffic->publisher, PATIENCE_MS, traffic->sender.error));
    traffic->has_sent_all = true;
    return NULL;
}

/* The wait runs from when the event was due, so a publisher that is held back counts too. */
static void note_delivery(struct traffic *traffic, struct listener *listener)
{
    uint64_t rank = caller_get(&traffic->receiver, "rank");
    if (rank != listener->received++) {
        caller_give_up("subscriber %td got its event %" PRIu64 " in place of %" PRIu64,
                       listener - traffic->listeners, rank, listener->received - 1);
    }
    size_t last = traffic->trace->seconds - 1;
    double now_s = steady_seconds() - traffic->start_s;
    double due_s = (double)caller_get(&traffic->receiver, "due_us") / 1e6;
    struct deliveries *now = &traffic->deliveries[MIN((size_t)now_s, last)];
    now->count++;
    now->waited_s += now_s - due_s;
    now->overdue_s += fmax(now_s - due_s - traffic->promise_s, 0);
    traffic->deliveries[MIN((size_t)due_s, last)].late += now_s - due_s > traffic->promise_s;
    traffic->received++;
}

static void take_waiting(struct traffic *traffic, struct listener *listener)
{
    struct caller *receiver = &traffic->receiver;
    seula_status status;
    while ((status = seula_next(listener->subscriber, receiver->event, 0, receiver->error)) !=
           SEULA_TIMEOUT) {
        caller_check(receiver, status);
        note_delivery(traffic, listener);
    }
}

static void *receive_all(void *argument)
{
    struct traffic *traffic = argument;
    double moved_s = steady_seconds();
    while (!traffic->has_sent_all || traffic->received < traffic->expected) {
        uint64_t before = traffic->received;
        poll(traffic->descriptors, traffic->listener_count, LOOK_EVERY_MS);
        for (uint32_t i = 0; i < traffic->listener_count; i++) {
            if (traffic->descriptors[i].revents != 0) {
                take_waiting(traffic, &traffic->listeners[i]);
            }
        }
        if (traffic->received > before || traffic->received == traffic->expected) {
            moved_s = steady_seconds();
        } else if (steady_seconds() - moved_s > 1e-3 * PATIENCE_MS) {
            caller_give_up("%" PRIu64 " events have not come after %d s",
                           traffic->expected - traffic->received, PATIENCE_MS / 1000);
        }
    }
    return NULL;
}

void traffic_start(struct traffic *traffic, double start_s)
{
    traffic->start_s = start_s;
    MUST(pthread_create(&traffic->sending, NULL, send_all, traffic) == 0);
    MUST(pthread_create(&traffic->receiving, NULL, receive_all, traffic) == 0);
}

void traffic_finish(struct traffic *traffic, struct second *seconds)
{
    MUST(pthread_join(traffic->sending, NULL) == 0);
    MUST(pthread_join(traffic->receiving, NULL) == 0);
    double weight = (double)traffic->published / (double)MAX(traffic->received, 1);
    for (size_t i = 0; i < traffic->trace->seconds; i++) {
        const struct deliveries *sample = &traffic->deliveries[i];
        seconds[i].arrived = trace_rate(traffic->trace, i);
        seconds[i].late = weight * sample->late;
        seconds[i].served = weight * sample->count;
        seconds[i].waited_s = weight * sample->waited_s;
        seconds[i].overdue_s = weight * sample->overdue_s;
    }
    caller_close(&traffic->sender);
    caller_close(&traffic->receiver);
    free(traffic->listeners);
    free(traffic->descriptors);
    free(traffic->deliveries);
    free(traffic);
}
