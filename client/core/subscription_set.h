/* A subscriber's half of the protocol: it sends changes to the broker, in chunks as credit comes,
 * and once the first has been made it takes deliveries from the sequencer. */
#pragma once

#include "client/core/inbox.h"

/* Borrowed until the change has been answered. */
struct filter_change {
    bool removes_all;
    const uint64_t *removes;
    size_t remove_count;
    const char *const *adds;
    size_t add_count;
};

struct subscriber_start {
    Wire__Start kind;
    uint64_t position;
    bool until_end;
};

struct subscription_set {
    struct session session;
    struct watcher watcher;
    struct link *link;
    struct error failure; /* Final. */
    bool until_end;
    bool is_placed;
    struct inbox inbox;

    bool is_changing;
    struct error outcome; /* Of the last change. */
    struct filter_change change;
    uint64_t change_number;
    size_t removes_sent;
    size_t adds_sent;
    size_t chunks_sent;
    bool is_all_sent;
    uint64_t next_id;
};

/* Any failure, now or later, shows in `failure`. A first change must follow. */
void subscription_set_open(struct subscription_set *set, const struct session *session,
                           const char *stream, struct subscriber_start start,
                           struct watcher watcher);
void subscription_set_release(struct subscription_set *set);

/* Begins a change, whose first new filter has the id `next_id`. None may be under way. When
 * `is_changing` is false again, `outcome` says how it went. */
void subscription_set_change(struct subscription_set *set, const struct filter_change *change);
