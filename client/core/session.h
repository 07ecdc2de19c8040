/* A client's dealings with one server, across as many connections as that takes.
 *
 * Like the server's cores, the client's have no socket, clock or thread. Frames come in through the
 * links, time through session_step, and a watcher tells an owner to look again. A host that sees
 * its connection break ends the peer's links with STATUS_UNAVAILABLE. */
#pragma once

#include "proto/base/limits.h"
#include "proto/base/random.h"
#include "proto/base/roster.h"
#include "proto/link/links.h"

struct watcher {
    void (*changed)(void *owner);
    void *owner;
};

static inline void watcher_tell(const struct watcher *watcher)
{
    watcher->changed(watcher->owner);
}

struct session_host {
    /* Drops the connection with all that is queued on it, and makes another. Only a step calls it.
     */
    void (*redial)(void *host);
    /* A step is due sooner than the last one said. */
    void (*wake)(void *host);
    void *host;
};

/* Work that a publisher or a subscriber has put off: to resume, or to send what has gathered. */
struct errand {
    void (*run)(void *owner);
    void (*fail)(void *owner, const struct error *reason); /* The server is not coming back. */
    void *owner;
    struct roster_place place;
};

struct session {
    /* The host sets these, and zeroes the rest. */
    struct links *links;
    uint64_t peer;
    struct limits limits; /* The server's. */
    struct session_host host;
    struct random random;
    uint64_t patience_ms;   /* How long the server may be away. */
    struct watcher watcher; /* Is told when the server comes back, or is given up. */

    struct link *greeting; /* It stays open, so it ends only if the server is lost. */
    bool is_connected;
    struct error loss;    /* Why it is not. */
    struct error failure; /* Final. */
    uint64_t give_up_ms;  /* 0 until a step has seen the loss. */
    uint64_t greet_ms;
    struct roster errands;
    uint64_t errands_ms;
};

/* It takes the server to be there. */
void session_begin(struct session *session);
void session_release(struct session *session);

/* Also steps the links. Returns when to call it next. */
uint64_t session_step(struct session *session, uint64_t now_ms);

/* Runs the errand in a moment, or when the server is back. */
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
