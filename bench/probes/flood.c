/* seula-bench flood: one publisher at full speed, and the pauses that one subscriber sees. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/common/clock.h"
#include "bench/probes/probe.h"
#include "proto/base/must.h"

struct flood {
    uint64_t events;
    uint64_t payload_bytes;
    struct caller sender;
    seula_publisher *publisher;
};

static void *publish_all(void *argument)
{
    struct flood *flood = argument;
    struct caller *sender = &flood->sender;
    void *payload = must_allocate(flood->payload_bytes + 1);
    caller_check(sender, seula_event_set_payload(sender->event, payload, flood->payload_bytes,
                                                 sender->error));
    free(payload);
    for (uint64_t n = 0; n < flood->events; n++) {
        caller_put(sender, "n", n);
        caller_check(sender,
                     seula_publish(flood->publisher, sender->event, PATIENCE_MS, sender->error));
    }
    caller_check(sender, seula_flush(flood->publisher, PATIENCE_MS, sender->error));
    return NULL;
}

/* Returns the longest time between two events, in seconds. */
static double receive_all(struct caller *reader, seula_subscriber *subscriber, uint64_t events)
{
    double longest_s = 0;
    double last_s = INFINITY;
    for (uint64_t n = 0; n < events; n++) {
        caller_check(reader, seula_next(subscriber, reader->event, PATIENCE_MS, reader->error));
        if (caller_get(reader, "n") != n) {
            caller_give_up("event %" PRIu64 " came in place of %" PRIu64, caller_get(reader, "n"),
                           n);
        }
        double now_s = steady_seconds();
        longest_s = fmax(longest_s, now_s - last_s);
        last_s = now_s;
    }
    return longest_s;
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct flood flood = {.events = 1000000, .payload_bytes = 1000};
    const struct count_flag flags[] = {
        {"events", &flood.events}, {"payload", &flood.payload_bytes}, {0}};
    struct target target;
    enum status status = probe_parse(count, arguments, flags, &target, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct caller reader = caller_open(&target);
    seula_subscriber *subscriber = caller_subscriber(&reader, "n >= 0");
    flood.sender = caller_open(&target);
    flood.publisher = caller_publisher(&flood.sender);

    double started_s = steady_seconds();
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, publish_all, &flood) == 0);
    double longest_s = receive_all(&reader, subscriber, flood.events);
    MUST(pthread_join(thread, NULL) == 0);
    printf("{\"seconds\": %.6f, \"longest_pause_ms\": %.1f}\n", steady_seconds() - started_s,
           1e3 * longest_s);
    caller_close(&flood.sender);
    caller_close(&reader);
    return STATUS_OK;
}

const struct command flood_command = {
    .name = "flood",
    .usage = "HOST:PORT STREAM [--events N] [--payload BYTES]",
    .help =
        "Publishes {\"n\": 0}, {\"n\": 1}... as fast as the server takes them, and checks that a\n"
        "subscriber gets each in order. Gives the time taken and its longest pause, as JSON.\n",
    .run = run,
};
