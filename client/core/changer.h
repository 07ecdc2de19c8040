/* Sends a subscriber's changes to the broker, one at a time, in chunks as credit comes. A change
 * that a lost link leaves in doubt is settled by its number on the next. */
#pragma once

#include "client/core/session.h"

/* Borrowed until the change has been answered. */
struct filter_change {
    bool removes_all;
    const uint64_t *removes;
    size_t remove_count;
    const char *const *adds;
    size_t add_count;
};

/* A zeroed struct is ready. */
struct changer {
    uint64_t number; /* Of the last change that was made. */
    uint64_t next_id;

    bool is_changing;
    struct error outcome; /* Of the last change. */
    uint64_t first_id;    /* Of its first filter. */

    struct filter_change change;
    size_t removes_sent;
    size_t adds_sent;
    size_t chunks_sent;
    bool is_all_sent;
};

/* Takes a change, unless a filter is too long to be sent, which shows in `outcome`. */
void changer_begin(struct changer *changer, const struct filter_change *change,
                   const struct limits *limits);

/* Takes the broker's word on a new link. The change in hand is made, or else starts again. */
void changer_rejoin(struct changer *changer, const Wire__Joined *joined, bool is_resuming);

/* Sends what credit allows. False when out of memory. */
MUST_USE bool changer_send(struct changer *changer, struct link *link);

/* Ends the change in hand, if there is one. */
void changer_finish(struct changer *changer, const struct error *outcome);

/* The id of the first filter of the last change that removed all. */
uint64_t changer_list_id(const struct changer *changer);
