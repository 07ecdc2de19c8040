/* seula-bench group and lockstep: members that sleep for 1 ms over each event.
 *
 * Each event has a number and a key. In a group the key is the group's; in a lockstep set it names
 * the one member that wants the event. Either way a key's events must be handled once each, in
 * order, and never two at a time, which the members check as they go. */
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/common/clock.h"
#include "bench/probes/probe.h"
#include "proto/base/must.h"
#include "proto/base/random.h"

enum {
    GROUP_KEYS = 1000,
    WORK_NS = 1000000,
    LOOK_UP_MS = 100, /* How soon an idle member sees that the run is over. */
    SEED = 1
};

struct team {
    bool is_group;
    uint64_t members;
    uint64_t events;
    uint64_t ahead; /* How many events may be published and not yet handled. */
    uint64_t keys;
    atomic_uint_fast64_t *turns; /* By key: how many of its events are handled. */
    sem_t handled;
    atomic_bool is_over;
};

struct member {
    struct team *team;
    struct caller caller;
    seula_subscriber *subscriber;
    pthread_t thread;
};

static void handle(struct member *member)
{
    struct caller *caller = &member->caller;
    uint64_t key = caller_get(caller, "key");
    uint64_t turn = caller_get(caller, "turn");
    if (key >= member->team->keys || member->team->turns[key] != turn) {
        caller_give_up("event %" PRIu64 " of key %" PRIu64 " came out of turn", turn, key);
    }
    nanosleep(&(struct timespec){.tv_nsec = WORK_NS}, NULL);
    if (member->team->turns[key]++ != turn) {
        caller_give_up("event %" PRIu64 " of key %" PRIu64 " was handled twice", turn, key);
    }
    caller_check(caller,
                 seula_ack(member->subscriber, seula_event_position(caller->event), caller->error));
    MUST(sem_post(&member->team->handled) == 0);
}

static void *work(void *argument)
{
    struct member *member = argument;
    struct caller *caller = &member->caller;
    while (!member->team->is_over) {
        seula_status status =
            seula_next(member->subscriber, caller->event, LOOK_UP_MS, caller->error);
        if (status != SEULA_TIMEOUT) {
            caller_check(caller, status);
            handle(member);
        }
    }
    return NULL;
}

static void join(struct member *member, struct team *team, const struct target *target,
                 uint64_t number)
{
    *member = (struct member){.team = team, .caller = caller_open(target)};
    char filter[32] = "";
    if (team->is_group) {
        caller_set(&member->caller, "name", "team");
        caller_set(&member->caller, "group", "true");
        caller_set(&member->caller, "key", "key");
    } else {
        caller_set(&member->caller, "lockstep", "team");
        snprintf(filter, sizeof filter, "key = %" PRIu64, number);
    }
    member->subscriber = caller_subscriber(&member->caller, filter);
    MUST(pthread_create(&member->thread, NULL, work, member) == 0);
}

static void wait_for_one(struct team *team)
{
    struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_MS / 1000};
    if (sem_timedwait(&team->handled, &deadline) != 0) {
        caller_give_up("some events were never handled");
    }
}

/* Returns the seconds from the first event's publishing until the last is handled. */
static double drive(struct team *team, const struct target *target)
{
    struct caller sender = caller_open(target);
    seula_publisher *publisher = caller_publisher(&sender);
    uint64_t *turns = must_allocate(team->keys * sizeof *turns);
    struct random random = {SEED};
    uint64_t waiting = 0;
    double started_s = steady_seconds();
    for (uint64_t n = 0; n < team->events; n++) {
        uint64_t key = random_next(&random) % team->keys;
        caller_put(&sender, "key", key);
        caller_put(&sender, "turn", turns[key]++);
        caller_check(&sender, seula_publish(publisher, sender.event, PATIENCE_MS, sender.error));
        for (waiting++; waiting >= team->ahead; waiting--) {
            wait_for_one(team);
        }
    }
    for (; waiting > 0; waiting--) {
        wait_for_one(team);
    }
    double seconds = steady_seconds() - started_s;
    free(turns);
    caller_close(&sender);
    return seconds;
}

static void measure(struct team *team, const struct target *target)
{
    team->keys = team->is_group ? GROUP_KEYS : team->members;
    team->turns = must_allocate(team->keys * sizeof *team->turns);
    MUST(sem_init(&team->handled, 0, 0) == 0);
    struct member *members = must_allocate(team->members * sizeof *members);
    for (uint64_t i = 0; i < team->members; i++) {
        join(&members[i], team, target, i);
    }
    double seconds = drive(team, target);
    team->is_over = true;
    for (uint64_t i = 0; i < team->members; i++) {
        MUST(pthread_join(members[i].thread, NULL) == 0);
        caller_close(&members[i].caller);
    }
    printf("{\"events_per_s\": %.1f}\n", (double)team->events / seconds);
    free(members);
    free(team->turns);
    sem_destroy(&team->handled);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct team team = {.is_group = strcmp(arguments[0], group_command.name) == 0,
                        .members = 8,
                        .events = 10000,
                        .ahead = UINT64_MAX};
    const struct count_flag flags[] = {
        {"members", &team.members}, {"events", &team.events}, {"ahead", &team.ahead}, {0}};
    struct target target;
    enum status status = probe_parse(count, arguments, flags, &target, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (team.members == 0 || team.ahead == 0) {
        return FAIL(error, STATUS_INVALID, "--members and --ahead must be 1 or more");
    }
    measure(&team, &target);
    return STATUS_OK;
}

#define USAGE "HOST:PORT STREAM [--members N] [--events N] [--ahead N]"

const struct command group_command = {
    .name = "group",
    .usage = USAGE,
    .help =
        "Gives the rate at which a group handles events with 1,000 keys, at 1 ms each, as JSON.\n"
        "It checks each key's order. --ahead 1 publishes an event once the last is handled.\n",
    .run = run,
};

const struct command lockstep_command = {
    .name = "lockstep",
    .usage = USAGE,
    .help = "The same for a lockstep set, where each event matches one member, chosen at random.\n",
    .run = run,
};
