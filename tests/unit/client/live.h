/* A real seulad on a free loopback port, and a client of it, as a cmocka fixture. */
#pragma once

#include <seula.h>
#include <stdio.h>
#include <sys/types.h>

#include "tests/unit/testing.h"

/* Long enough that only a fault reaches it. */
enum {
    PATIENCE_MS = 60000
};

struct live {
    char folder[64];
    pid_t server; /* 0 once it has ended. */
    FILE *log;
    char address[64];
    seula_client *client;
    seula_error *error;
    seula_event *event;
};

int live_set_up(void **state);
int live_tear_down(void **state);

#define LIVE_TEST(name)                                                                            \
    static void name##_on(struct live *live);                                                      \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_on(*state);                                                                         \
    }                                                                                              \
    static void name##_on(struct live *live)

#define live_test(name) cmocka_unit_test_setup_teardown(name, live_set_up, live_tear_down)

/* Signals the server, waits for its end, and returns its wait status. */
int live_end_server(struct live *live, int signal);

/* Starts it again, with the same folder and address. */
void live_start_server(struct live *live);

/* `settings` are options, as in "name=w group=true". */
seula_options *live_options(const char *settings);

/* Closes the client, and connects another. */
void live_reconnect(struct live *live, const char *settings);

/* These are on the stream "s". `filter` may be NULL, for none. */
seula_publisher *live_publisher(struct live *live);
seula_subscriber *live_subscriber(struct live *live, const char *settings, const char *filter);
seula_status live_try_subscriber(struct live *live, const char *settings, const char *filter,
                                 seula_subscriber **subscriber);

/* Publishes {"n": n} and sees it acknowledged. */
void live_publish(struct live *live, seula_publisher *publisher, int64_t n);

/* The next event's n. */
int64_t live_next(struct live *live, seula_subscriber *subscriber);
