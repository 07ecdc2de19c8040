/* What the broker's files share. Nothing outside this folder includes it. */
#pragma once

#include "broker/broker.h"
#include "broker/catalog.h"
#include "broker/log/log.h"
#include "proto/base/map.h"
#include "proto/base/random.h"
#include "proto/base/roster.h"
#include "proto/match/subscriptions.h"

struct broker {
    struct broker_config config;
    struct links *links;
    struct link *matcher;
    struct link *sequencer;
    struct random random;
    uint64_t node_id;
    uint64_t unix_ms; /* As of the last step. */
    bool draining;

    ARRAY(struct stream *) streams; /* By name. */
    struct map streams_by_id;       /* Those that have been started. */
    struct roster busy;             /* Streams that may have something to do. */
    struct roster starved;          /* Streams that wait for the matcher's credit. */
    struct roster probing;          /* Requests that wait for the matcher's sample. */
    size_t publishers;
    size_t jobs_out;
    uint64_t backlog_bytes; /* Committed and not yet through the sequencer, in all streams. */
    struct names names;     /* Of the batch at the door. */
};

enum stream_state {
    STREAM_SERVING,
    STREAM_STOPPED,
    STREAM_DELETING,
};

/* A subscriber's credit, which comes back when the pass has gone by `position`. */
struct held_credit {
    uint64_t subscriber;
    uint64_t position;
    size_t cost;
};

struct pass {
    uint64_t number;
    bool running; /* The sequencer has heard of it, so windows may go. */
    struct log_place sent;
    struct log_place done;
    FIFO(struct log_place) ahead; /* Where each window between those two ends. */
    uint64_t floor_due;           /* Filters have ended up to here. */
    uint64_t floor_sent;
    FIFO(struct held_credit) held; /* Bounded by the subscribers' windows. */
};

struct stream {
    struct broker *broker;
    char name[STREAM_NAME_BYTES_MAX + 1];
    uint64_t id;
    Wire__Storage storage;
    enum stream_state state;
    struct error *problem; /* Why it stopped. */
    bool is_full;          /* The last write of events found no room. */

    struct log log;
    struct pass pass;
    struct catalog catalog;

    bool is_writing;
    struct log_place write_end;
    bool waits_to_retry; /* After a failure, nothing is written until the next append. */
    bool wants_settings_file;
    Wire__Storage successor; /* Once deleted it is made again with this storage, if that is set. */
    struct roster requests;  /* They wait for the settings file or the deletion. */

    struct map publishers;
    struct map subscribers;
    struct roster unacknowledged; /* Publishers with batches that have just committed. */
    struct roster throttled;      /* Publishers whose credit is held back. */

    struct subscriptions *subscriptions;
    ARRAY(struct bytes) filters; /* The text of each slot. */
    uint64_t reserved;           /* Subscriptions in changes that have not yet committed. */
    bool sweep_due;

    struct roster_place busy_place;
    struct roster_place starved_place;
};
