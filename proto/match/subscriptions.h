/* One stream's subscriptions, and the positions for which each is valid. The broker and the
 * matchers apply the same records to it, and so agree.
 *
 *     added by a chunk      its change closes       a change removes it       swept
 *     --- pending --------|------- live -----------|------- ended ----------|
 *                         from                     until
 *
 * An ended one stays while events below `until` may still be matched. Each has a *slot*, a small
 * number that is reused, under which the owner keeps its text or its index entry.
 *
 * For server cores only: it ends the process when memory runs out. */
#pragma once

#include "proto/log/record.h"
#include "proto/wire/wire.h"

/* The `from` of a pending subscription, and the `until` of one that has not ended. */
#define POSITION_NEVER UINT64_MAX

struct subscription {
    uint64_t from;
    uint64_t until;
    uint64_t subscriber;
    uint64_t id;
};

struct subscriptions;

struct subscriptions_config {
    /* False leaves it out, as a matcher does with one that its cubes do not need. */
    bool (*added)(void *owner, uint32_t slot, struct bytes text);
    void (*dropped)(void *owner, uint32_t slot);
    void *owner;
    bool keeps_backlog; /* An ended one also stays until its subscriber's cursor has passed it. */
};

struct subscriptions *subscriptions_new(const struct subscriptions_config *config);

/* Does not call `dropped`. */
void subscriptions_free(struct subscriptions *table);

/* Applies a committed CHANGE, SUBSCRIBER_CLOSE or HOLDING record, and ignores any other. */
void subscriptions_apply(struct subscriptions *table, const struct record *record);

/* The subscriber needs no event below `cursor`. It may go back, though what is dropped stays so. */
void subscriptions_set_cursor(struct subscriptions *table, uint64_t subscriber, uint64_t cursor);

/* What it takes to describe a subscriber's filters as they are now, while records from `position`
 * on change them. Nothing may be swept meanwhile. It is freed with free. */
struct sitting *subscriptions_pose(const struct subscriptions *table, uint64_t subscriber,
                                   uint64_t position);

/* Appends the body of the sitting's next HOLDING record. True after the last. `texts` is by slot,
 * and `count_max` at most CHUNK_FILTERS_MAX. Of an open change that has since been voided it may
 * give other filters, which the same record will void for the reader. */
bool subscriptions_describe(const struct subscriptions *table, struct sitting *sitting,
                            const struct bytes *texts, size_t count_max, struct buffer *body);

/* Adds one as another table has it, to be matched but never changed. Ids must rise. */
void subscriptions_load(struct subscriptions *table, uint64_t subscriber,
                        const Wire__Subscription *subscription);

/* Drops some of those that were voided, or ended at or below `floor`. True if it stopped short. */
bool subscriptions_sweep(struct subscriptions *table, uint64_t floor);

/* Indexed by slot. Valid until the next addition. */
const struct subscription *subscriptions_slots(const struct subscriptions *table);

/* Fills `slots` with up to `count_max` of a subscriber's live and ended subscriptions, in order
 * from `first_id`, and returns how many. */
size_t subscriptions_list(const struct subscriptions *table, uint64_t subscriber, uint64_t first_id,
                          uint32_t *slots, size_t count_max);

bool subscriptions_is_live(const struct subscriptions *table, uint64_t subscriber, uint64_t id);

size_t subscriptions_held(const struct subscriptions *table);
size_t subscriptions_live(const struct subscriptions *table);

struct holding_facts {
    size_t live;
    size_t ended;
    bool has_open_change;
    uint64_t forgotten_below; /* Some that held below this position have been dropped. */
};

struct holding_facts subscriptions_of(const struct subscriptions *table, uint64_t subscriber);
