/* A subscriber's half of the protocol. It has a link to the broker, for its filters and its cursor,
 * and one to the sequencer, for its events. If either is lost, it closes both and resumes.
 *
 *     [Seek, Sought]  OpenSubscriber, Joined  [Change..., Changed]  Placed  Attach, Delivery... */
#pragma once

#include "client/core/changer.h"
#include "client/core/inbox.h"
#include "client/core/receipts.h"
#include "client/core/route.h"

/* A zeroed struct is an unnamed subscriber that starts now. */
struct subscriber_start {
    Wire__Start kind;
    uint64_t position;    /* For WIRE__START__START_TIME, milliseconds since 1970... */
    bool is_ago;          /* ...or before now. */
    uint64_t incarnation; /* That the position is of, or 0. */
    bool until_end;

    struct name name;
    bool keeps_filters;
    bool is_group;
    struct name key;
    struct name set;
};

struct subscription_set {
    struct route route; /* To the broker. */
    struct watcher watcher;
    struct errand errand;
    struct subscriber_start start;
    bool must_seek;
    uint64_t digest;
    uint64_t token;

    bool is_joined;       /* On the route's link. */
    bool is_placed;       /* It has been, so its opening is over, and a new link resumes. */
    struct error failure; /* Final, once the deliveries are read. */
    uint64_t incarnation;
    uint64_t id;
    uint64_t end;     /* The `until` that its inbox gets when it is placed. */
    uint64_t old_end; /* If it asked for the oldest events: the end of those from before it. */

    struct changer changer;
    struct inbox inbox;
    struct receipts receipts;
};

/* `filters` is borrowed until `is_placed` is set, or `failure`, in which any failure shows. */
void subscription_set_open(struct subscription_set *set, struct session *session,
                           const char *stream, const struct subscriber_start *start,
                           const char *const *filters, size_t count, struct watcher watcher);

/* Leaves cleanly, but does not wait for its cursor to be stored. Accepts a zeroed struct. */
void subscription_set_release(struct subscription_set *set);

/* Begins a change. It must be placed, and none may be under way. When `changer.is_changing` is
 * false again, `changer.outcome` says how it went, and `changer.first_id` is that of its first
 * filter. */
void subscription_set_change(struct subscription_set *set, const struct filter_change *change);

/* Whether subscription_set_next may have something other than STATUS_TIMEOUT to say. */
bool subscription_set_has_news(const struct subscription_set *set);

/* STATUS_TIMEOUT, with no message, if nothing has come. `error` must not be NULL. */
MUST_USE enum status subscription_set_next(struct subscription_set *set, struct arrival *arrival,
                                           struct error *error);

/* Whether a gap only moves its start: it asked for the oldest event, and retention took that one
 * before it had read any. */
bool subscription_set_is_false_start(const struct subscription_set *set, const struct arrival *gap);

/* As seula_ack. */
MUST_USE enum status subscription_set_ack(struct subscription_set *set, uint64_t position,
                                          struct error *error);

/* Asks for the cursor to be stored. It has been once `receipts.committed` reaches the result. */
uint64_t subscription_set_commit(struct subscription_set *set);

/* Ends it at once, for a failure after which the events that have come would leave a hole. */
void subscription_set_abandon(struct subscription_set *set, const struct error *reason);
