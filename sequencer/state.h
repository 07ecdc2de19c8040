/* What the sequencer's files share. Nothing outside this folder includes it. */
#pragma once

#include "proto/base/map.h"
#include "proto/base/random.h"
#include "proto/base/roster.h"
#include "sequencer/queue.h"
#include "sequencer/sequencer.h"

struct sequencer {
    struct sequencer_config config;
    struct links *links;
    struct link *broker;
    struct link *matcher;
    struct random random;
    struct map feeds;
    struct run_reader reader;

    struct roster ready;  /* Live units that may have something to send. */
    struct roster queued; /* Units whose queues hold something. */
    size_t queued_bytes;

    struct roster advanced; /* Feeds that have moved since progress was last reported. */
    uint64_t report_ms;

    struct roster laggards; /* Units whose catch-up can go on. */
    struct roster waiting;  /* Laggards that wait for their turn to read. */
    size_t chunks_held;
};

/* One stream. */
struct feed {
    struct sequencer *sequencer;
    uint64_t stream;
    uint64_t pass;
    uint64_t next; /* Every match below this has been given to its unit. */
    struct map units;
    struct roster_place advanced_place;
};

/* One subscriber. While `sent` is below `covered`, catch-up serves it.
 *
 *          sent                covered                  the feed's next
 *     ------|--- in the log ------|--- in the queue -------| */
struct unit {
    struct feed *feed;
    uint64_t id;
    uint64_t token;
    struct link *link; /* NULL until the subscriber attaches. */
    uint64_t sent;
    uint64_t covered;
    struct queue queue;
    struct catch_up *catch_up;
    struct roster_place ready_place;
    struct roster_place queued_place;
};
