/* The client's I/O: its connections, its links, and the thread that serves them.
 *
 * One mutex guards all of it, and every core of the client. A caller that holds the mutex sends on
 * the socket itself, with no hop to the thread; the thread receives, and keeps time. */
#pragma once

#include <pthread.h>

#include "client/core/session.h"
#include "proto/socket/dealer.h"

struct transport {
    pthread_mutex_t mutex;
    struct session session;
    struct line *lines[CONTACTS_MAX];
    size_t line_count;
    uint64_t last_peer;
    uint64_t now_ms;
    struct curve_keys keys; /* Empty for none. */

    void *context;
    int wakeup;
    pthread_t thread;
    bool has_thread;
    bool is_serving; /* It is the thread that holds the mutex. */
    bool is_due;     /* While serving: it must go round again. */
    bool is_stopping;
};

/* Begins the session, which has no end of patience yet. `servers` is a list with commas. After a
 * failure it must still be closed. */
MUST_USE enum status transport_open(struct transport *transport, const char *servers,
                                    const struct curve_keys *keys, struct watcher watcher,
                                    struct error *error);

/* Call it without the mutex. */
void transport_close(struct transport *transport);
