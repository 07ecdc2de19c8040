/* seula-bench crowd: many subscribers, each on a connection of its own. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/probes/probe.h"
#include "proto/base/must.h"

struct user {
    uint64_t id;
    struct caller caller;
    seula_subscriber *subscriber;
};

static void join(struct user *user, const struct target *target, uint64_t id)
{
    char filter[40];
    snprintf(filter, sizeof filter, "user_id = %" PRIu64, id);
    *user = (struct user){.id = id, .caller = caller_open(target)};
    user->subscriber = caller_subscriber(&user->caller, filter);
}

static void receive(struct user *user, uint64_t events)
{
    struct caller *caller = &user->caller;
    for (uint64_t n = 0; n < events; n++) {
        caller_check(caller,
                     seula_next(user->subscriber, caller->event, PATIENCE_MS, caller->error));
        if (caller_get(caller, "user_id") != user->id || caller_get(caller, "n") != n) {
            caller_give_up("user %" PRIu64 " got another event than its number %" PRIu64, user->id,
                           n);
        }
    }
}

static enum status run(int count, char **arguments, struct error *error)
{
    uint64_t first = 0;
    uint64_t user_count = 100;
    uint64_t events = 1;
    const struct count_flag flags[] = {
        {"first", &first}, {"users", &user_count}, {"events", &events}, {0}};
    struct target target;
    enum status status = probe_parse(count, arguments, flags, &target, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct user *users = must_have(calloc(user_count + 1, sizeof *users));
    for (uint64_t i = 0; i < user_count; i++) {
        join(&users[i], &target, first + i);
    }
    fputs("subscribed\n", stderr);
    for (uint64_t i = 0; i < user_count; i++) {
        receive(&users[i], events);
    }
    fputs("served\n", stderr);
    while (getchar() != EOF) {
    }
    for (uint64_t i = 0; i < user_count; i++) {
        caller_close(&users[i].caller);
    }
    free(users);
    return STATUS_OK;
}

const struct command crowd_command = {
    .name = "crowd",
    .usage = "HOST:PORT STREAM [--first ID] [--users N] [--events N]",
    .help =
        "Connects a subscriber to `user_id = ID` for each user, and says 'subscribed'. It says\n"
        "'served' once each has had its events, with n = 0, 1..., and leaves when stdin ends.\n",
    .run = run,
};
