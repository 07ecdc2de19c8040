#include "bench/matching/drive.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/common/clock.h"
#include "proto/base/must.h"

enum {
    SUBSCRIBERS = 16,
    ROUNDS = 3,
    SPOILED_ROUNDS_MAX = 10,
    LOOK_EVERY_MS = 20,
    EVENTS_BETWEEN_READS = 4096
};

/* A subscriber that gets nothing hears of progress only once a second. So each also has this
 * filter, which the figures leave out, and each play ends with an event that matches it. */
#define END_MARK "seula_bench_end"
#define END_FILTER END_MARK " = 1"

struct drive {
    const struct workload *workload;
    uint64_t passes; /* In a round. */
    char stream[32];
    struct caller caller;
    seula_publisher *publisher;
    seula_subscriber *subscribers[SUBSCRIBERS];
    uint64_t matches;
};

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static bool is_text(const json_t *json, const char *text)
{
    return json_is_string(json) && strcmp(json_string_value(json), text) == 0;
}

struct drive *drive_new(const char *server, const struct workload *workload, uint64_t round_events)
{
    struct drive *drive = must_allocate(sizeof *drive);
    drive->workload = workload;
    drive->passes = (round_events - 1) / workload->events.count + 1;
    snprintf(drive->stream, sizeof drive->stream, "seula-bench-%d", (int)getpid());
    drive->caller = caller_open(&(struct target){server, drive->stream});
    return drive;
}

void drive_free(struct drive *drive)
{
    if (drive == NULL) {
        return;
    }
    struct caller *caller = &drive->caller;
    if (drive->publisher != NULL) {
        caller_check(caller, seula_request(caller->client, "stream-delete", drive->stream, NULL,
                                           NULL, caller->error));
    }
    caller_close(caller);
    free(drive);
}

uint32_t drive_running_matchers(struct drive *drive)
{
    json_t *status = caller_ask(&drive->caller, "status", NULL, NULL);
    const json_t *nodes = json_object_get(status, "nodes");
    uint32_t count = 0;
    for (size_t i = 0; json_object_get(status, "etcd") != NULL && i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const json_t *roles = json_object_get(node, "roles");
        for (size_t j = 0; j < json_array_size(roles); j++) {
            count += is_text(json_array_get(roles, j), "matcher") &&
                     is_text(json_object_get(node, "state"), "serving");
        }
    }
    json_decref(status);
    return count;
}

static void read_what_has_come(struct drive *drive, seula_subscriber *subscriber, int timeout_ms)
{
    struct caller *caller = &drive->caller;
    for (seula_status status; (status = seula_next(subscriber, caller->event, timeout_ms,
                                                   caller->error)) != SEULA_TIMEOUT;) {
        caller_check(caller, status);
        size_t count;
        int64_t mark;
        seula_event_matched(caller->event, &count);
        bool is_mark = seula_event_get_int(caller->event, END_MARK, &mark, NULL) == SEULA_OK;
        drive->matches += is_mark ? 0 : count;
        timeout_ms = 0;
    }
}

static void read_to_the_end(struct drive *drive)
{
    json_t *stream = caller_ask(&drive->caller, "stream-info", drive->stream, NULL);
    uint64_t end = (uint64_t)number_at(stream, "end");
    json_decref(stream);
    double give_up_s = steady_seconds() + 1e-3 * PATIENCE_MS;
    for (size_t i = 0; i < SUBSCRIBERS; i++) {
        while (seula_subscriber_position(drive->subscribers[i]) < end) {
            read_what_has_come(drive, drive->subscribers[i], LOOK_EVERY_MS);
            if (steady_seconds() > give_up_s) {
                caller_give_up("delivery has not reached position %" PRIu64, end);
            }
        }
    }
}

static void play(struct drive *drive, uint64_t passes)
{
    struct caller *caller = &drive->caller;
    struct player player = {.tape = &drive->workload->events};
    drive->matches = 0;
    for (uint64_t n = 0; n < passes * player.tape->count; n++) {
        struct event event = player_next(&player);
        caller_load(caller, &event);
        caller_check(caller,
                     seula_publish(drive->publisher, caller->event, PATIENCE_MS, caller->error));
        for (size_t i = 0; n % EVENTS_BETWEEN_READS == 0 && i < SUBSCRIBERS; i++) {
            read_what_has_come(drive, drive->subscribers[i], 0);
        }
    }
    player_release(&player);
    seula_event_clear(caller->event);
    caller_put(caller, END_MARK, 1);
    caller_check(caller,
                 seula_publish(drive->publisher, caller->event, PATIENCE_MS, caller->error));
    caller_check(caller, seula_flush(drive->publisher, PATIENCE_MS, caller->error));
    read_to_the_end(drive);
}

/* The first cuts need events to learn from. */
static void open_stream(struct drive *drive)
{
    const struct workload *workload = drive->workload;
    drive->publisher = caller_publisher(&drive->caller);
    for (size_t i = 0; i < SUBSCRIBERS; i++) {
        size_t first = workload_share(workload, i, SUBSCRIBERS);
        drive->subscribers[i] = caller_subscriber_of(
            &drive->caller, (const char *const *)workload->filters.items + first,
            workload_share(workload, i + 1, SUBSCRIBERS) - first);
        caller_check(&drive->caller,
                     seula_subscribe(drive->subscribers[i], &(const char *){END_FILTER}, 1, NULL,
                                     drive->caller.error));
    }
    play(drive, 1);
}

json_t *drive_await_width(struct caller *caller, uint32_t width)
{
    double give_up_s = steady_seconds() + 1e-3 * PATIENCE_MS;
    while (steady_seconds() < give_up_s) {
        json_t *stream = caller_ask(caller, "stream-info", caller->stream, NULL);
        if (json_is_false(json_object_get(stream, "moving")) &&
            json_array_size(json_object_get(stream, "matchers")) == width) {
            return stream;
        }
        json_decref(stream);
        poll(NULL, 0, LOOK_EVERY_MS);
    }
    caller_give_up("the stream has not settled on %" PRIu32 " matchers", width);
}

static void scale(struct drive *drive, uint32_t width)
{
    char text[16];
    snprintf(text, sizeof text, "%" PRIu32, width);
    caller_set(&drive->caller, "matchers", text);
    json_decref(caller_ask(&drive->caller, "stream-set", drive->stream, drive->caller.options));
    json_decref(drive_await_width(&drive->caller, width));
}

static double read_node(const json_t *status, const json_t *address, const char *key)
{
    const json_t *nodes = json_object_get(status, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (json_equal(json_object_get(node, "address"), address) &&
            json_object_get(node, "cpu_seconds") != NULL) {
            return number_at(node, key);
        }
    }
    caller_give_up("the node at %s does not answer", json_string_value(address));
}

struct round {
    json_t *stream;
    json_t *before;
    json_t *after;
    uint64_t passes;
};

static double rise_in_a_pass(const struct round *round, const json_t *address, const char *key)
{
    return (read_node(round->after, address, key) - read_node(round->before, address, key)) /
           (double)round->passes;
}

static const json_t *address_in(const json_t *stream, const char *list, size_t place)
{
    return json_object_get(json_array_get(json_object_get(stream, list), place), "node");
}

/* False if filters moved during the round, whose times then include loading them. */
static bool read_cost(const struct round *round, uint32_t width, struct cost *cost)
{
    bool is_still = true;
    cost->matching.width = cost->processes.width = width;
    for (uint32_t i = 0; i < width; i++) {
        const json_t *address = address_in(round->stream, "matchers", i);
        struct portion portion = {
            (uint64_t)fmax(read_node(round->after, address, "filters") - SUBSCRIBERS, 0),
            (uint64_t)llround(rise_in_a_pass(round, address, "events")),
            rise_in_a_pass(round, address, "matching_seconds")};
        cost->matching.portions[i] = portion;
        portion.seconds = rise_in_a_pass(round, address, "cpu_seconds");
        cost->processes.portions[i] = portion;
        is_still &= rise_in_a_pass(round, address, "filters") == 0;
    }
    cost->leader_s = rise_in_a_pass(round, json_object_get(round->stream, "leader"), "cpu_seconds");
    cost->sequencer_s =
        rise_in_a_pass(round, address_in(round->stream, "sequencers", 0), "cpu_seconds");
    return is_still;
}

static bool play_round(struct drive *drive, uint32_t width, struct cost *cost)
{
    struct round round = {.stream = drive_await_width(&drive->caller, width),
                          .passes = drive->passes};
    round.before = caller_ask(&drive->caller, "status", NULL, NULL);
    play(drive, drive->passes);
    round.after = caller_ask(&drive->caller, "status", NULL, NULL);
    bool is_still = read_cost(&round, width, cost);
    json_decref(round.stream);
    json_decref(round.before);
    json_decref(round.after);
    if (drive->matches % drive->passes != 0) {
        caller_give_up("passes over the same events gave different matches");
    }
    cost->matching.matches = cost->processes.matches = drive->matches / drive->passes;
    return is_still;
}

static void keep_least(struct spread *best, const struct spread *other)
{
    if (best->matches != other->matches) {
        caller_give_up("one round had %" PRIu64 " matches, and the next %" PRIu64, best->matches,
                       other->matches);
    }
    for (uint32_t i = 0; i < best->width; i++) {
        best->portions[i].seconds = fmin(best->portions[i].seconds, other->portions[i].seconds);
    }
}

/* False if the cubes were cut again meanwhile. */
static bool play_rounds(struct drive *drive, uint32_t width, struct cost *best)
{
    bool is_still = play_round(drive, width, best);
    for (int i = 1; i < ROUNDS && is_still; i++) {
        struct cost cost;
        is_still = play_round(drive, width, &cost);
        for (uint32_t j = 0; j < width; j++) {
            is_still &= cost.matching.portions[j].filters == best->matching.portions[j].filters;
        }
        keep_least(&best->matching, &cost.matching);
        keep_least(&best->processes, &cost.processes);
        best->leader_s = fmin(best->leader_s, cost.leader_s);
        best->sequencer_s = fmin(best->sequencer_s, cost.sequencer_s);
    }
    return is_still;
}

struct cost drive_measure(struct drive *drive, uint32_t width)
{
    if (drive->publisher == NULL) {
        open_stream(drive);
    }
    scale(drive, width);
    play(drive, 1);
    for (int tries = 0; tries < SPOILED_ROUNDS_MAX; tries++) {
        struct cost cost;
        if (play_rounds(drive, width, &cost)) {
            return cost;
        }
    }
    caller_give_up("the matchers' filters keep changing; use a cluster that has no other work");
}
