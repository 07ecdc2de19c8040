/* How a publisher, a subscriber or a request gets a link to its stream's leader, and another when
 * that is lost. It follows Moved, which its owner never sees.
 *
 *     PAUSED --> SEEKING --> ASKING --> ANSWERED --> SERVED
 *        ^----------'-----------'----------'-----------'      Moved, lost, or no answer
 *
 * A link is opened only on a lively contact, so nothing is in doubt at an address that is dead. */
#pragma once

#include "client/core/contact.h"
#include "client/core/lookout.h"
#include "proto/base/stream_name.h"

struct route_handler {
    /* Opens a link with its first message. NULL when out of memory. */
    struct link *(*open)(void *owner, uint64_t peer);
    /* `ended` must call route_retry or route_end. */
    struct link_handler link;
    /* It will not be served. This must call route_end. */
    void (*fail)(void *owner, const struct error *reason);
};

enum route_state {
    ROUTE_PAUSED,
    ROUTE_SEEKING,
    ROUTE_ASKING,
    ROUTE_ANSWERED,
    ROUTE_SERVED,
};

struct route {
    /* The owner sets these, and zeroes the rest. */
    struct session *session;
    const struct route_handler *handler;
    void *owner;
    struct name stream;  /* Empty if any broker will do. */
    const char *address; /* Of the only broker that will do, or NULL. */
    bool asks_once;      /* Its question may not be put again, so it is worth waiting for. */

    struct link *link;
    enum route_state state;
    struct contact *broker; /* NULL while any will do. */
    struct contact *sequencer;
    struct lookout lookout;
    struct roster_place place;

    uint64_t state_ms; /* When the state has lasted long enough. */
    uint64_t pause_ms;
    uint64_t backoff_ms;
    unsigned hops;
    bool was_served;
    uint64_t give_up_ms;
    struct error trouble; /* Why it is not served. */
};

void route_begin(struct route *route);

/* Closes its link for good. It may be called again, and accepts a zeroed struct. */
void route_end(struct route *route);

/* Closes its link, and opens another: the first time at the next step, and then after pauses. */
void route_retry(struct route *route, const struct error *reason);

/* Closes its link, and opens another at once, for a further question. */
void route_reopen(struct route *route);

/* The link is getting on with long work, so reconnect-timeout begins again. */
static inline void route_note_progress(struct route *route)
{
    route->give_up_ms = 0;
}

/* The link has done what it was opened for. */
void route_serve(struct route *route);

/* The same, once the sequencer that Placed names is there. Gives its peer. */
MUST_USE enum status route_serve_from(struct route *route, struct bytes address, uint64_t *peer,
                                      struct error *error);

/* Gives up its silent broker for the one at `address`, or for any if that is empty. */
void route_divert(struct route *route, struct bytes address);

/* Has those that wait for a contact look again. */
void routes_resume(struct session *session);

void routes_step(struct session *session, struct turn *turn);
