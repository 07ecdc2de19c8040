/* Counts what happened over many runs, so that a run which tests less than it claims is noticed. */
#pragma once

#include <stdint.h>

#define HAPPENINGS(X)                                                                              \
    X(EVENT_PUBLISHED, "events published")                                                         \
    X(EVENT_DELIVERED, "events delivered")                                                         \
    X(REPEAT_DROPPED, "events dropped by id")                                                      \
    X(PUBLISHER_RESUMED, "publishers resumed")                                                     \
    X(BATCH_RESENT, "batches sent again")                                                          \
    X(SUBSCRIBER_RESUMED, "subscribers resumed")                                                   \
    X(BOOKMARK_USED, "starts from a bookmark")                                                     \
    X(FILTERS_EDITED, "filters added or removed")                                                  \
    X(FILTERS_SWAPPED, "filters swapped")                                                          \
    X(CHANGE_CHUNKED, "changes in several chunks")                                                 \
    X(CURSOR_COMMITTED, "cursors committed")                                                       \
    X(GROUP_DELIVERY, "deliveries to groups")                                                      \
    X(GROUP_REDELIVERY, "redeliveries to one member")                                              \
    X(DEAD_LETTER, "dead letters")                                                                 \
    X(LOCKSTEP_DELIVERY, "deliveries in lockstep")                                                 \
    X(LOCKSTEP_EVICTION, "lockstep members evicted")                                               \
    X(GAP, "status gap")                                                                           \
    X(EXPIRED, "status expired")                                                                   \
    X(SUPERSEDED, "status superseded")                                                             \
    X(RESET, "status reset")                                                                       \
    X(UNCONFIRMED, "status unconfirmed")                                                           \
    X(UNAVAILABLE, "status unavailable")                                                           \
    X(FULL, "status full")                                                                         \
    X(CONFLICT, "status conflict")                                                                 \
    X(LOG_READ, "catch-up reads from disk")                                                        \
    X(SNAPSHOT_WRITTEN, "snapshots written")                                                       \
    X(SNAPSHOT_RESTORED, "restarts from a snapshot")                                               \
    X(SEGMENT_REMOVED, "segments removed")                                                         \
    X(SYNC_PUT_OFF, "writes with sync=1s")                                                         \
    X(MEMORY_RESTARTED, "restarts of memory streams")                                              \
    X(SERVER_KILLED, "servers killed")                                                             \
    X(SERVER_DRAINED, "servers stopped cleanly")                                                   \
    X(POWER_CUT, "power cuts")                                                                     \
    X(WRITE_LOST, "unsynced writes lost")                                                          \
    X(WRITE_TORN, "writes torn")                                                                   \
    X(WRITE_REFUSED, "writes refused as full")                                                     \
    X(CLIENT_KILLED, "clients killed")                                                             \
    X(PROCESS_STALLED, "processes stalled")                                                        \
    X(CONNECTION_BROKEN, "connections broken")                                                     \
    X(FRAME_LOST, "frames lost")                                                                   \
    X(FRAME_OVERTAKEN, "frames overtaken")                                                         \
    X(LEADER_CHANGED, "leaders changed")                                                           \
    X(LAST_STAND, "elections of a copy that may have lost writes")                                 \
    X(COPY_JOINED, "copies joining the in-sync set")                                               \
    X(LOG_CUT, "logs cut back")                                                                    \
    X(COPY_SEEDED, "copies seeded")                                                                \
    X(SEGMENT_MENDED, "segments mended")                                                           \
    X(COPY_REMOVED, "copies removed")                                                              \
    X(LANE_INHERITED, "lanes inherited")                                                           \
    X(WINDOW_SPLIT, "windows split among matchers")                                                \
    X(SET_STEERED, "lockstep members steered")                                                     \
    X(RECUT, "orders to cut again")                                                                \
    X(NODE_DRAINED, "nodes drained")                                                               \
    X(STREAM_WIDENED, "orders to widen or narrow")                                                 \
    X(NODE_RENTED, "nodes started by a driver")                                                    \
    X(NODE_RESTED, "nodes idle in quarantine")                                                     \
    X(NODE_RELEASED, "nodes stopped by a driver")                                                  \
    X(LINK_RELAYED, "subscribers relayed")                                                         \
    X(TRAP_SPRUNG, "crashes at a chosen step")                                                     \
    X(PARTITION, "partitions")                                                                     \
    X(REQUEST_LATE, "etcd requests landing late")                                                  \
    X(DISK_WIPED, "disks wiped")                                                                   \
    X(DISK_ROTTED, "bytes damaged")

enum happening {
#define X(name, text) HAPPENED_##name,
    HAPPENINGS(X)
#undef X
    HAPPENING_COUNT
};

struct tally {
    uint64_t counts[HAPPENING_COUNT];
};

void tally_print(const struct tally *tally);

/* The name of something that never happened, or NULL. */
const char *tally_find_missing(const struct tally *tally);
