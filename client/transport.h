/* The client's I/O: its connections, its links, and the thread that serves them.
 *
 * One mutex guards all of it, and every core of the client. A caller that holds the mutex sends on
 * the socket itself, with no hop to the thread; the thread receives, and keeps time.
 *
 * A caller that would wait for the thread can be a *guest*, and do a turn of its work instead,
 * which saves a wake-up. The thread then keeps away for a few milliseconds, in case the guest
 * returns. */
#pragma once

#include <pthread.h>

#include "client/core/session.h"
#include "client/waiting.h"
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
    bool is_serving; /* The mutex is held for a turn. */
    bool is_due;     /* While serving: it must go round again. */
    bool is_stopping;
    uint64_t deadline_ms; /* Of the next turn. */

    bool is_polling;         /* The thread is, so there can be no guest... */
    pthread_cond_t *knocker; /* ...and one that would be waits on this, until its next turn. */
    bool has_guest;
    uint64_t lent_until_ms;
    bool awaits_guest; /* The thread sleeps until the guest leaves. */
    pthread_cond_t recalled;
};

/* Begins the session, which has no end of patience yet. `servers` is a list with commas. After a
 * failure it must still be closed. */
MUST_USE enum status transport_open(struct transport *transport, const char *servers,
                                    const struct curve_keys *keys, struct watcher watcher,
                                    struct error *error);

/* The next two need the mutex. */

/* Like wait_on, but as a guest if it can be. One caller at a time. */
bool transport_visit(struct transport *transport, pthread_cond_t *condition,
                     struct patience *patience);

/* Somebody depends on prompt turns: has the thread, or else the guest, take one now. */
void transport_recall(struct transport *transport);

/* Call it without the mutex. */
void transport_close(struct transport *transport);
