/* One stream's log, as its broker holds it: a list of extents, each a run of whole records that is
 * in memory, on disk or both.
 *
 *     first                  committed           written              end
 *       | on disk only | in both | being replicated | being written   |
 *
 * Records are appended in memory, written in groups, and committed once every replica that is in
 * sync has written them. What is not yet committed can be cut off. A log in memory has no disk, and
 * is written by being told so. */
#pragma once

#include "broker/disk.h"
#include "proto/base/buffer.h"
#include "proto/base/fifo.h"
#include "proto/log/record.h"
#include "proto/wire/wire.h"

/* A point between two records, with the totals of everything before it. */
struct log_place {
    uint64_t position;
    uint64_t bytes;
    uint64_t events;
    uint64_t events_end; /* The last event's position, plus one. */
    uint64_t event_ms;   /* Its time. Times never go back. */
    uint32_t epoch;      /* Of the last record. */
};

struct extent {
    struct log_place first;
    size_t size;
    uint64_t segment;  /* That segment's first position. */
    uint64_t offset;   /* In the segment's file. */
    struct slice page; /* Empty if it is on disk only. It may have room beyond `size`. */
};

/* No more positions than this are ever written and not yet synced. */
#define UNSYNCED_POSITIONS_MAX (UINT32_C(1) << 22)

struct log {
    uint64_t incarnation;
    uint64_t segment_bytes; /* A segment that has reached this takes no more. */
    bool wants_roll;        /* The next record begins a segment. */
    struct log_place first;
    uint64_t synced; /* A position. It lags `written` only where syncs are put off. */
    struct log_place committed;
    struct log_place written;
    struct log_place end;
    FIFO(struct extent) extents;
    size_t evicted;      /* This many extents at the front have no page. */
    uint64_t page_bytes; /* The memory of the others. */
};

void log_release(struct log *log);

/* Gives the record its position, its `unsynced` and its `uncommitted`. */
void log_append(struct log *log, struct record *record);

/* Adds a committed record that lies at `offset` in a segment. No append may have come before. */
void log_restore(struct log *log, const struct record *record, uint64_t segment, uint64_t offset);

static inline void log_place_pass(struct log_place *place, const struct record *record)
{
    place->position = record_end(record);
    place->bytes += record_size(record);
    place->epoch = record->epoch;
    if (record->kind == RECORD_EVENTS) {
        place->events += record->count;
        place->events_end = place->position;
        place->event_ms = record->unix_ms;
    }
}

Wire__LogPlace log_place_to_wire(struct log_place place);
struct log_place log_place_from_wire(const Wire__LogPlace *place);

/* Borrows the records from `*place` to the end of their extent, or to `limit` if that is sooner,
 * and moves `*place` past them. They must be in memory, and `*place` must be below `limit`. */
struct slice log_view(const struct log *log, struct log_place *place, struct log_place limit);

/* Fills in a job that writes what is not yet written, as far as one segment goes. Returns where
 * that ends. */
struct log_place log_plan_write(const struct log *log, struct disk_job *job);

/* Fills in a job that only syncs what is written. */
void log_plan_sync(const struct log *log, struct disk_job *job);

/* Forgets what follows `place`. The files are left as they are. */
void log_cut(struct log *log, struct log_place place);

/* Has an empty log begin at `place`. */
void log_begin_at(struct log *log, struct log_place place);

/* The extent that holds `position`, or the first if that is gone. `position` is below the end. */
size_t log_find(const struct log *log, uint64_t position);

/* The first extent of a segment that begins at or after `position`, or the count. */
size_t log_find_segment(const struct log *log, uint64_t position);

/* `position` is below the end. */
static inline bool log_begins_segment(const struct log *log, uint64_t position)
{
    return FIFO_AT(&log->extents, log_find(log, position)).segment == position;
}

/* Where the extent ends, or what is committed of it. */
struct log_place log_extent_end(const struct log *log, size_t extent);

/* Fills in a job that reads an extent which is on disk only, and some that follow it. */
void log_plan_read(const struct log *log, size_t extent, struct disk_job *job);

/* Checks what such a job has read. The message says where any damage is. */
MUST_USE enum status log_check_read(const struct log *log, const struct disk_job *job,
                                    struct error *error);

/* For a log on disk: frees the memory of extents below `place`, but for the last. */
void log_evict(struct log *log, struct log_place place);

/* Forgets the first `count` extents, which are committed. */
void log_drop(struct log *log, size_t count);

/* The committed extents, as the body of a snapshot's record, and back into an empty log. */
void log_write_extents(const struct log *log, struct buffer *body);
MUST_USE bool log_read_extents(struct log *log, struct bytes body);
