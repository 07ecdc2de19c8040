/* What a stream's leader does in a cluster, besides keeping its door.
 *
 * It keeps its whole log, appends a record of its epoch, and opens the door once that commits. A
 * record commits when every copy in the charter's in-sync set has written it, and every copy that
 * the leader has asked to have added, since that may have happened unseen. Any later leader is one
 * of those, so it has every committed record, and a deposed leader can commit nothing. */
#pragma once

#include "broker/state.h"
#include "proto/cluster/ranking.h"

struct lead {
    uint32_t epoch;
    uint32_t skip;      /* The positions that its first record takes. */
    uint64_t epoch_end; /* Where that ends, once it is written. */
    struct follower *followers[MEMBERS_MAX];
    size_t follower_count;
    uint64_t changed_ms; /* When the charter last did. */
    uint64_t revision;
    size_t told_in_sync;        /* The count that the operator was last given. */
    struct ranking wanted;      /* The disks that should have copies... */
    uint64_t ranked_generation; /* ...as of this one of the cluster's, or 0. */

    /* Before a handover no more is replicated, so that the heir begins where the pass has stopped.
     */
    bool is_frozen;
    struct log_place frozen_end;
    uint64_t thaw_ms; /* When it gives up, or may next try. */
};

void lead_begin(struct stream *stream, const struct charter *charter);

/* Shuts the door. These three do nothing unless it leads. */
void lead_end(struct stream *stream);
void lead_thaw(struct stream *stream);
void lead_share_layout(struct stream *stream);

/* Brings its followers in line with the charter. */
void lead_follow_charter(struct stream *stream, const struct charter *charter);

/* Sends them what has been written, and opens the door when it may. */
void lead_advance(struct stream *stream);

uint64_t lead_commit_point(const struct stream *stream);

/* Whether it leads, and can commit nothing until a broker or etcd comes back. */
bool lead_is_stalled(const struct stream *stream, struct error *problem);

/* How far its followers are to be sent the log. */
struct log_place lead_send_limit(const struct stream *stream);

/* Whether a follower that is making headway has yet to be sent some of what is below `position`. */
bool lead_still_sends(const struct stream *stream, uint64_t position);

/* NULL if there is none. */
struct follower *lead_find_follower(const struct lead *lead, uint64_t disk);
