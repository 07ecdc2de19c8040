/* The client's I/O: its connections, its links, and the thread that serves them.
 *
 * One mutex guards all of it, and every core of the client. A caller that holds the mutex sends on
 * the socket itself, with no hop to the thread; the thread receives, and keeps time. */
#pragma once

#include <pthread.h>

#include "client/core/session.h"
#include "proto/socket/dealer.h"

enum {
    SERVERS_MAX = 64
};

struct transport {
    pthread_mutex_t mutex;
    struct links *links;
    struct dealer *dealers; /* Peer N is at N - 1. */
    size_t dealer_count;
    struct session session; /* Its peer is 0 until a server has been chosen. */

    void *context;
    int wakeup;
    pthread_t thread;
    bool has_thread;
    bool is_serving; /* It is the thread that holds the mutex. */
    bool is_stopping;
};

/* `servers` is a list with commas. After a failure it must still be closed. */
MUST_USE enum status transport_open(struct transport *transport, const char *servers,
                                    struct error *error);

/* Call it without the mutex. */
void transport_close(struct transport *transport);

/* Begins the session with one of the servers, and lets the others go. `peer` is 0 for none. */
void transport_choose(struct transport *transport, uint64_t peer);

/* Makes the thread look at its connections and its links again. */
void transport_wake(struct transport *transport);
