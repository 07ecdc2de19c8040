/* The system under test, as the load generator sees it. Every system gets the same events, clock
 * and checks, and carries them in whatever form is natural to it.
 *
 *     open, subscribe for each subscriber, publisher_open for each publisher
 *         a thread for each publisher:   publish, publish... push, and at the end flush
 *         a thread for each subscriber:  receive, receive...
 *     publisher_close, unsubscribe, close
 *
 * A failure ends the run with its message. Whatever was opened is then closed. */
#pragma once

#include "bench/run/plan.h"

/* Checks and times what one subscriber gets. */
struct receiver;

/* Reports an event that has arrived, with its payload as it was published. A subscriber must get an
 * event once, however many of its filters match, so a system that refines or merges in its client
 * does that first. `matched` is NULL, or lists the filters that the event matched, counted from the
 * subscriber's first. Any thread may call it, but one at a time for each receiver. */
void receiver_take(struct receiver *receiver, struct bytes payload, const uint64_t *matched,
                   size_t matched_count);

/* The first bytes of a payload are its stamp. Two payloads of one event have the same stamp. */
enum {
    STAMP_BYTES = 16
};

struct usage {
    double cpu_s; /* Since any fixed moment. */
    uint64_t resident_bytes;
};

/* Of a process on this machine, with all of its threads. */
MUST_USE enum status usage_of_process(int pid, struct usage *usage, struct error *error);

struct subscription {
    size_t number; /* Of the subscriber, from 0. */
    /* Its share of the workload's filters. With no filters in the workload it has none, and wants
     * every event. */
    const char *const *filters;
    size_t filter_count;
    struct receiver *receiver;
};

struct system {
    /* Makes the stream or topic, and prepares its own form of each of the workload's events, so
     * that little is left for `publish`. `settings` is what load_run was given. `plan` outlives the
     * session. After a failure there is nothing to close. */
    enum status (*open)(void *settings, const struct plan *plan, void **session,
                        struct error *error);
    void (*close)(void *session); /* Removes what `open` made. */

    /* Of all the servers together. It is called about once a second. May be NULL. */
    enum status (*usage)(void *session, struct usage *usage, struct error *error);

    /* Returns once the filters are live. */
    enum status (*subscribe)(void *session, const struct subscription *subscription,
                             void **subscriber, struct error *error);
    /* Waits for at most about `timeout_ms`, and gives what has come to receiver_take. It is no
     * failure if nothing has. NULL if the client's own threads call receiver_take. */
    enum status (*receive)(void *subscriber, int timeout_ms, struct error *error);
    void (*unsubscribe)(void *subscriber); /* No receiver_take may follow it. */

    enum status (*publisher_open)(void *session, size_t number, void **publisher,
                                  struct error *error);
    /* Sends the workload's event number `event`, with this payload, which is borrowed. It may
     * buffer, and should wait if its buffer or its window of unacknowledged events is full.
     * STATUS_TIMEOUT says that the event was left out, and is to be offered again. */
    enum status (*publish)(void *publisher, size_t event, struct bytes payload,
                           struct error *error);
    /* Nothing more is due just now: sends what is buffered, without waiting. May be NULL. */
    enum status (*push)(void *publisher, struct error *error);
    /* Waits until the server has everything, and has acknowledged it if it ever does. After
     * STATUS_TIMEOUT it is called again. */
    enum status (*flush)(void *publisher, struct error *error);
    /* How many of its events are acknowledged so far. NULL if none ever is. */
    uint64_t (*acknowledged)(void *publisher);
    void (*publisher_close)(void *publisher);
};
