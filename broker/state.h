/* What the broker's files share. Nothing outside this folder includes it.
 *
 * A stream's *ledger* is its publishers, subscribers, filters and recent ids as its committed
 * records make them. Only ledger.c changes it, so a snapshot and a replay give it back. The rest is
 * the *door*: what has been let into the log and not yet committed, and the links that wait on it.
 */
#pragma once

#include "broker/broker.h"
#include "broker/catalog.h"
#include "broker/log/log.h"
#include "broker/repeats.h"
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
    struct moment now;   /* As of the last step. */
    uint64_t started_ms; /* The first step's. */
    uint64_t due_ms;     /* No stream has anything due before this. */
    bool draining;

    ARRAY(struct stream *) streams; /* By name. */
    struct map streams_by_id;       /* Those that have been started. */
    struct roster busy;             /* Streams that may have something to do. */
    struct roster starved;          /* Streams that wait for the matcher's credit. */
    struct roster probing;          /* Requests that wait for the matcher's sample. */
    size_t publishers;              /* That have a link. */
    size_t jobs_out;
    uint64_t reading_count;
    uint64_t backlog_bytes; /* Committed and not yet through the sequencer, in all streams. */
    struct names names;     /* Of the batch in hand. */
};

enum stream_state {
    STREAM_SERVING,
    STREAM_STOPPED,
    STREAM_DELETING,
};

/* A subscriber's credit, which comes back when the pass has gone by `position`. */
struct held_credit {
    uint64_t holder;
    uint64_t position;
    size_t cost;
};

struct pass {
    uint64_t number;
    bool running;            /* The sequencer has heard of it, so windows may go. */
    FIFO(struct slice) load; /* The filters that the matcher needs before the first window. */
    struct log_place sent;
    struct log_place done;
    FIFO(struct log_place) ahead; /* Where each window between those two ends. */
    uint64_t floor_due;           /* Filters have ended up to here. */
    uint64_t floor_sent;
    FIFO(struct held_credit) held; /* Bounded by the subscribers' windows. */
};

/* The jobs of a stream's log, one at a time. */
struct writer {
    bool is_busy;
    struct log_place end; /* Of the append that is out. */
    uint64_t retry_ms;    /* After a failure, nothing is written until then or the next append. */
    uint64_t sync_due_ms; /* 0 while all that is committed is synced. */
    bool wants_settings_file;
    Wire__Settings wanted;  /* What the file is to hold... */
    Wire__Settings written; /* ...and what the job that is out writes there. */
};

/* Snapshots, and the dropping of what retention lets go. */
struct tidier {
    bool is_busy; /* It has a job out. */
    uint64_t retry_ms;
    struct snapshot *snapshot; /* In the making, or on its way to the disk. */
    struct log_place covered;  /* By the snapshot on disk. */
    uint64_t covered_size;     /* That snapshot's. */
    FIFO(uint64_t) doomed;     /* Segments that the log has dropped, whose files are to go. */
    uint64_t roll_segment;     /* The one that is to be ended, for its age... */
    uint64_t roll_unix_ms;     /* ...at this time, or 0. */
};

struct stream {
    struct broker *broker;
    char name[STREAM_NAME_BYTES_MAX + 1];
    uint64_t id;
    Wire__Settings settings; /* Its storage is set. */
    enum stream_state state;
    struct error *problem; /* Why it stopped. */
    bool is_full;          /* The last write of events found no room. */
    bool has_successor;    /* Once deleted it is made again, with the writer's `wanted`. */
    uint64_t due_ms;
    uint64_t opening_end; /* Clients may know of positions up to here from before a restart. */

    struct log log;
    struct pass pass;
    struct writer writer;
    struct tidier tidier;
    struct catalog catalog;
    struct repeats repeats;

    struct roster requests; /* They wait for the settings file or the deletion. */
    struct roster waiters;
    struct roster surveys;
    struct map readings;

    struct map publishers;
    struct roster unacknowledged;    /* Publishers with batches that have just committed. */
    struct roster throttled;         /* Publishers whose credit is held back. */
    struct roster absent_publishers; /* In the order that they lost their links. */
    size_t linked_publishers;

    struct map subscribers;
    struct map subscribers_by_name; /* By its hash. */
    struct map holders;
    uint64_t holder_count; /* Of all that there have been. */
    struct roster absent_subscribers;
    struct roster moved;   /* Subscribers whose cursors are due to be logged... */
    uint64_t moved_due_ms; /* ...by this time. */

    struct subscriptions *subscriptions;
    ARRAY(struct bytes) filters; /* The text of each slot. */
    uint64_t filter_bytes;
    uint64_t reserved; /* Subscriptions in changes that have not yet committed. */
    bool sweep_due;

    struct roster_place busy_place;
    struct roster_place starved_place;
};

static inline bool stream_is_in_memory(const struct stream *stream)
{
    return stream->settings.storage == WIRE__STORAGE__STORAGE_MEMORY;
}
