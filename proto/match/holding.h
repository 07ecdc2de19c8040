/* What subscriptions.c and holding.c share. Nothing else includes this. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/fifo.h"
#include "proto/base/map.h"
#include "proto/base/roster.h"
#include "proto/match/subscriptions.h"

#define NO_SLOT UINT32_MAX

struct entry {
    uint64_t id;
    uint32_t slot; /* NO_SLOT once dropped. */
};

/* What one subscriber has. */
struct holding {
    uint64_t subscriber;
    ARRAY(struct entry) entries; /* By id. Those from `settled` on are pending. */
    size_t settled;
    size_t dropped;
    size_t live;
    uint64_t ended_below_id; /* None with a lower id is live. */
    uint64_t forgotten_below;
    ARRAY(uint64_t) removing; /* The ids that the open change removes. */
    bool removing_all;
    FIFO(uint32_t) ended; /* Slots, by `until`. */
    uint64_t cursor;
    bool closed;
    struct roster_place sweep_place;
};

struct subscriptions {
    struct subscriptions_config config;
    ARRAY(struct subscription) slots;
    ARRAY(uint32_t) free_slots;
    ARRAY(uint32_t) voided; /* Slots that were pending, and are still to be dropped. */
    struct map holdings;
    struct roster to_sweep;
    size_t live;
};

struct holding *holding_find_or_add(struct subscriptions *table, uint64_t subscriber);

/* Adds a pending entry, unless the owner leaves it out. */
bool holding_add(struct subscriptions *table, struct holding *holding,
                 const Wire__Subscription *added, uint64_t from, uint64_t until);

/* Takes in a HOLDING record. */
void holding_restore(struct subscriptions *table, uint64_t subscriber, const Wire__Holding *part);
