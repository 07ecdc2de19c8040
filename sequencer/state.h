/* What the sequencer's files share. Nothing outside this folder includes it. */
#pragma once

#include "proto/base/map.h"
#include "proto/base/random.h"
#include "proto/base/roster.h"
#include "proto/base/stream_name.h"
#include "proto/metrics/chronicle.h"
#include "proto/metrics/score.h"
#include "sequencer/pgbuilder.h"
#include "sequencer/queue.h"
#include "sequencer/sequencer.h"

/* Work that is done once, however often it is asked for meanwhile. */
struct chore {
    void (*run)(void *owner);
    void *owner;
    struct roster_place place;
};

struct sequencer {
    struct sequencer_config config;
    struct links *links;
    struct random random;
    uint64_t now_ms; /* As of the last step. */
    struct map feeds;
    uint64_t part_count;
    struct meter meter;
    struct roster held_back; /* Feeds with matches that max-rate has not let through. */
    struct roster relays;

    struct roster next_step; /* Chores. */
    struct roster next_tick;
    uint64_t tick_ms;

    struct roster queued; /* Units whose queues hold something. */
    size_t queued_bytes;
    struct graph_budget graphs;
    size_t tasks_out; /* With the workers of groups. */

    struct roster advanced; /* Feeds that have moved since progress was last reported. */
    uint64_t report_ms;
    struct roster scored; /* Feeds with counts that their leaders have not had. */
    uint64_t score_ms;

    struct roster laggards; /* Units whose catch-up can go on. */
    struct roster waiting;  /* Laggards that wait for their turn to read. */
    size_t chunks_held;
    uint64_t ticket_count;
};

/* One stream, from one leader. */
struct feed {
    struct sequencer *sequencer;
    uint64_t id;
    struct link *broker;
    uint64_t pass;
    struct source *sources; /* One for each matcher of the pass. */
    size_t source_count;
    uint64_t next; /* Every match below this has been given to its unit. */
    struct map units;
    struct map sets; /* By the hash of the name. */
    struct effort effort;
    struct score score;
    struct chronicle commits;
    uint64_t matching_ns; /* Of the last part. */
    struct roster_place scored_place;
    struct roster_place advanced_place;
    struct roster_place held_place;
};

/* What a unit's matches go to: a pipeline, a group, or a member of a lockstep set. */
struct taker {
    bool (*has_room)(const void *self);
    /* Takes every match in [first, end), `count` in all, or a gap. The run is borrowed. */
    void (*take)(void *self, struct slice run, uint64_t count, uint64_t first, uint64_t end,
                 bool is_gap);
    enum status (*attach)(void *self, struct link *link, const Wire__Attach *attach,
                          struct error *error);
    /* Tells its clients unless `reason` is NULL. */
    void (*free)(void *self, const struct error *reason);
};

/* One subscriber's matches, in order. While `sent` is below `covered`, catch-up finds them.
 *
 *          sent                covered                  the feed's next
 *     ------|--- in the log ------|--- in the queue -------| */
struct unit {
    struct feed *feed;
    uint64_t id;
    uint64_t token;
    uint64_t known_from;  /* Below this it has only a gap. */
    uint64_t queued_from; /* The least that `covered` can be. */
    uint64_t timed_from;  /* Earlier events did not wait for us, but for the subscriber to come. */

    const struct taker *taker;
    void *self;            /* The taker's. */
    struct chore *serving; /* Also the taker's, and asked for when there is more to take. */

    uint64_t sent;
    uint64_t covered;
    struct queue queue;
    struct catch_up *catch_up;
    struct roster_place queued_place;
};

static inline void chore_ask(struct roster *when, struct chore *chore)
{
    roster_join(when, &chore->place, chore);
}
