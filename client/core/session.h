/* A client's dealings with a server or a cluster, across as many connections as that takes.
 *
 * Like the server's cores, the client's have no socket, clock or thread. Frames come in through
 * session_receive, time through session_step, and a watcher tells an owner to look again. A host
 * that sees its connection break ends the peer's links, with STATUS_UNAVAILABLE unless it knows
 * better. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/limits.h"
#include "proto/base/random.h"
#include "proto/base/roster.h"
#include "proto/link/links.h"

enum {
    SEEDS_MAX = 64,
    CONTACTS_MAX = 256 /* No more peers than this are dialled at once. */
};

struct watcher {
    void (*changed)(void *owner);
    void *owner;
};

static inline void watcher_tell(const struct watcher *watcher)
{
    watcher->changed(watcher->owner);
}

struct session_host {
    struct dialler dialler; /* Only session_step and session_release hang up. */
    /* A step is due sooner than the last one said. */
    void (*wake)(void *host); /* It is given the dialler's host. */
};

/* Work that has been put off, so that more can gather. */
struct errand {
    void (*run)(void *owner);
    void *owner;
    struct roster_place place;
};

struct session {
    /* The host sets these, and zeroes the rest. */
    struct links *links;
    struct limits limits; /* The server's. */
    struct session_host host;
    struct random random;
    uint64_t patience_ms;   /* How long every server may be away, or a route unserved. */
    struct watcher watcher; /* Is told when a server is reached, or all are given up. */

    ARRAY(struct contact *) contacts;
    size_t welcome_count; /* Of those. */
    bool has_connected;
    bool is_in_cluster;
    bool wants_brokers;   /* A route could use another. */
    struct error loss;    /* Of the last contact to be lost. */
    struct error failure; /* Final. */
    uint64_t give_up_ms;

    struct roster routes;
    uint64_t routes_ms;
    struct roster errands;
    uint64_t errands_ms;
};

/* Dials the seeds: 1 to SEEDS_MAX addresses. Any failure, now or later, shows in `failure`. */
void session_begin(struct session *session, const char *const *seeds, size_t count);

/* Hangs up on all. Its publishers, subscribers and exchanges must have been released. */
void session_release(struct session *session);

void session_receive(struct session *session, uint64_t peer, const struct frame *frame,
                     uint64_t now_ms);

/* Also steps the links. Returns when to call it next. */
uint64_t session_step(struct session *session, uint64_t now_ms);

static inline bool session_is_connected(const struct session *session)
{
    return session->welcome_count > 0;
}

/* Has the routes looked at, in a step that is due now. */
void session_stir(struct session *session);

/* Ends it, and all that it serves. */
void session_fail(struct session *session, const struct error *reason);

/* Adds to a reason that reconnect-timeout has passed. */
void session_explain_giving_up(const struct session *session, struct error *reason);

/* Runs the errand in a moment. */
void session_put_off(struct session *session, struct errand *errand);
void session_cancel(struct session *session, struct errand *errand);

/* Whether a link that ended for this reason may be opened again. */
static inline bool loss_is_passing(const struct error *reason)
{
    return reason->status == STATUS_UNAVAILABLE;
}

/* Closes a link, which may be NULL, and tells the server that its client will not resume. */
void link_close_for_good(struct link *link);

/* Gives the status of a failure that was kept, and copies it to `error`, which may be NULL. */
static inline enum status failure_give(const struct error *failure, struct error *error)
{
    if (failure->status != STATUS_OK && error != NULL) {
        *error = *failure;
    }
    return failure->status;
}
