/* One process's link to a subscriber, on which it changes the filters and reports the cursor. A
 * group has many holders, and any other subscriber at most one. */
#pragma once

#include "broker/change.h"
#include "broker/waiter.h"

/* What a holder's OpenSubscriber asked, that is settled only once the log has caught up. */
struct claim {
    uint64_t token;
    bool is_resuming;
    uint64_t position;      /* Where it resumes... */
    uint64_t change_number; /* ...and with which filters. */
    bool keeps_filters;
    uint64_t digest;
    uint64_t end;
};

void holder_begin(struct subscriber *subscriber, struct link *link, const struct claim *claim);

/* Tells them why. The subscriber is left as it is. */
void holders_end(struct subscriber *subscriber, const struct error *reason);

/* Tells those that wait for it where to attach. */
void holders_tell_seat(struct subscriber *subscriber, const struct site *site);

/* A chunk could not be written. `reason` is as for a waiter. */
void holders_lose_change(struct subscriber *subscriber, const struct error *reason);

void holder_return_credit(struct stream *stream, const struct held_credit *credit);
