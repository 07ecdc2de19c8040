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
#include "proto/cluster/layer.h"
#include "proto/match/subscriptions.h"
#include "proto/metrics/score.h"

/* The histograms are the broker's, since each would be 25 series for every stream. */
struct timings {
    struct histogram publishing;
    struct histogram syncing;
    struct histogram waiting[LAYER_COUNT];
    struct histogram delivering;
};

/* What a broker counts for a stream. All but disk errors are counted only while it leads. */
enum stream_count {
    COUNT_PUBLISHED,
    COUNT_PUBLISHED_BYTES,
    COUNT_REPEATS,
    COUNT_EXAMINED,
    COUNT_DEAD_LETTERS,
    COUNT_EVICTIONS,
    COUNT_ELECTIONS,
    COUNT_PASS_BREAKS,
    COUNT_DISK_ERRORS,
    STREAM_COUNT_COUNT,
};

struct broker {
    struct broker_config config;
    struct cluster *cluster;
    struct links *links;
    struct random random;
    struct moment now;   /* As of the last step. */
    uint64_t started_ms; /* The first step's. */
    uint64_t due_ms;     /* No stream has anything due before this. */
    uint64_t generation; /* The cluster's, as of the last step. */
    bool is_leaving;
    bool draining; /* It takes no more. */

    ARRAY(struct stream *) streams; /* By name. */
    struct map streams_by_id;
    struct roster busy;        /* Streams that may have something to do. */
    FIFO(struct name) missing; /* Streams whose charters have changed, and that we do not have. */

    struct roster greetings; /* In a cluster. */
    uint64_t greet_ms;
    uint64_t brokers_digest; /* Of the list that they were last given. */
    struct map petitions;
    uint64_t ticket_count;
    struct roster censuses;
    struct roster scrapes;
    struct roster burials;
    struct roster laggards; /* Streams whose copies here are catching up, in turn. */

    size_t publishers; /* That have a link. */
    size_t jobs_out;
    size_t lag_reads; /* That scrapes have begun, and that are out. */
    uint64_t reading_count;
    uint64_t backlog_bytes; /* Committed and not yet through the sequencers, in all streams. */
    struct names names;     /* Of the batch in hand. */
    struct timings timings;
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

/* The latest committed records that change filters, for lanes that have yet to get them. */
struct journal {
    FIFO(struct slice) records;
    size_t bytes;
    uint64_t end;  /* Of the latest. */
    uint64_t base; /* It has every one from this position on. */
};

struct cut {
    uint64_t segment;
    uint64_t offset;
};

/* The jobs of a stream's log, one at a time. */
struct writer {
    bool is_busy;
    uint64_t busy_ms;     /* Since when. */
    bool sets_aside;      /* The folder of a stream that is being deleted is kept. */
    struct log_place end; /* Of the append that is out. */
    uint64_t retry_ms;    /* After a failure, nothing is written until then or the next append. */
    uint64_t sync_due_ms; /* 0 while all that is committed is synced. */
    bool wants_settings_file;
    Wire__Settings wanted;  /* What the file is to hold... */
    Wire__Settings written; /* ...and what the job that is out writes there. */
    bool wants_copy_file;
    bool is_saving;        /* The job that is out is for one of those two files. */
    FIFO(struct cut) cuts; /* They come before any other job. */

    /* An append has failed. It is rolled back once all before it has committed, so that publishers
     * are told exactly what was stored. */
    struct error *failure;
    bool has_failed_events;
};

/* Snapshots, and the dropping of what retention lets go. */
struct tidier {
    bool is_busy; /* It has a job out. */
    uint64_t retry_ms;
    struct portrait *snapshot; /* In the making, or on its way to the disk. */
    struct log_place covered;  /* By the snapshot on disk. */
    uint64_t covered_size;     /* That snapshot's. */
    FIFO(uint64_t) doomed;     /* Segments that the log has dropped, whose files are to go. */
    uint64_t roll_segment;     /* The one that is to be ended, for its age... */
    uint64_t roll_unix_ms;     /* ...at this time, or 0. */
};

/* This broker's copy of a stream, in a cluster. */
struct replica {
    uint64_t id;
    bool is_chartered; /* So if the charter goes, the stream was deleted. */
    bool is_unsure;    /* It was in a cluster, and its file can no longer say which. */
    bool is_foreign;   /* It came from outside, and the cluster has another stream of its name. */

    uint32_t seen_epoch;
    uint64_t unled_ms; /* Since when no leader has had a link to it. */
    uint64_t proposed_revision;
    uint64_t propose_ms; /* When to ask again. */
    bool has_wish;
    Wire__Settings wish; /* What the charter's settings are to be. */

    struct lead *lead;
    struct following *following;
    struct roster mendings;
    uint64_t seed_position; /* Its ledger was given as of here, ahead of its log... */
    uint32_t seed_epoch;    /* ...by this leader. */
    struct buffer layout;   /* A packed wire.Layout, or nothing. */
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
    bool is_open; /* We lead it, and take its clients. */
    uint64_t opened_ms;
    uint64_t opening_end; /* Clients may know of positions up to here from before a restart. */

    struct log log;
    struct replica replica;
    struct pass *pass; /* While it is open. */
    struct journal journal;
    struct writer writer;
    struct tidier tidier;
    struct catalog catalog;
    struct repeats repeats;

    struct roster requests; /* They wait for the settings file or the deletion. */
    struct roster waiters;
    struct roster surveys;
    struct map readings;
    struct roster portraits;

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
    struct roster standbys;        /* Subscribers whose units wait for them, the oldest first. */
    FIFO(struct held_credit) held; /* Bounded by the subscribers' windows. */
    struct roster moved;           /* Subscribers whose cursors are due to be logged... */
    uint64_t moved_due_ms;         /* ...by this time. */

    struct subscriptions *subscriptions;
    ARRAY(struct bytes) filters; /* The text of each slot. */
    uint64_t filter_bytes;
    uint64_t reserved; /* Subscriptions in changes that have not yet committed. */
    bool sweep_due;

    uint64_t counts[STREAM_COUNT_COUNT];
    uint64_t scores[SCORE_COUNT]; /* The sums of its sequencers'. */

    struct roster_place busy_place;
};

static inline bool stream_is_in_memory(const struct stream *stream)
{
    return stream->settings.storage == WIRE__STORAGE__STORAGE_MEMORY;
}

static inline bool stream_is_alone(const struct stream *stream)
{
    return cluster_is_alone(stream->broker->cluster);
}

static inline const struct charter *stream_charter(const struct stream *stream)
{
    return cluster_charter(stream->broker->cluster, bytes_from_text(stream->name));
}

static inline uint64_t stream_node_timeout_ms(const struct stream *stream)
{
    return stream->broker->cluster->config.timeout_ms;
}
