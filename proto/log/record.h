/* One entry of a stream's log, the same on disk, in memory and in a window.
 *
 *      0  u64 checksum    24  u64 owner       40  u32 size of the body    52  u32 unsynced
 *      8  u64 position    32  u64 sequence    44  u32 count               56  u8  kind
 *     16  u64 unix_ms                         48  u32 epoch               57  u32 uncommitted
 *                                                                         61  the body
 *
 * The checksum is XXH3 of all that follows it, seeded with the stream's incarnation, so that a
 * record of another log, even inside a payload, is never taken for one of this. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

enum {
    RECORD_HEADER_BYTES = 61
};

/* A body that is named for a message of proto/wire is that message. */
enum record_kind {
    RECORD_EVENTS = 1,     /* A batch. */
    RECORD_PUBLISHER_OPEN, /* Publisher */
    RECORD_PUBLISHER_CLOSE,
    RECORD_SUBSCRIBER_OPEN, /* Subscriber */
    RECORD_SUBSCRIBER_CLOSE,
    RECORD_CHANGE,  /* Change */
    RECORD_TAKE,    /* Take */
    RECORD_CURSORS, /* Cursors */
    RECORD_REPEATS, /* Stands for a batch whose every event was a repeat. */
    RECORD_SKIP,    /* Only takes positions. A leader begins its epoch with one. */

    /* These are in snapshots, and take no positions. */
    RECORD_HOLDING = 32, /* Holding */
    RECORD_EXTENTS,
    RECORD_IDS,
    RECORD_CATALOG,
    RECORD_SNAPSHOT_END,
};

/* The owner of a record that has none, such as a dead letter. */
#define OWNER_NONE UINT64_MAX

struct record {
    enum record_kind kind;
    uint64_t position;
    uint32_t count; /* The positions that it takes: one for each event, or mostly one. */
    uint64_t unix_ms;
    uint64_t owner;       /* A publisher or subscriber, whose id is the position of its OPEN. */
    uint64_t sequence;    /* Numbers the owner's batches or changes. */
    uint32_t epoch;       /* Of the leader that wrote it. */
    uint32_t unsynced;    /* How many positions before it were not yet synced when it was made... */
    uint32_t uncommitted; /* ...and not yet committed. Each replica gives its own for both. */
    struct bytes body;
};

static inline size_t record_size(const struct record *record)
{
    return RECORD_HEADER_BYTES + record->body.size;
}

static inline uint64_t record_end(const struct record *record)
{
    return record->position + record->count;
}

static inline bool record_is_publishers(const struct record *record)
{
    return record->kind == RECORD_EVENTS || record->kind == RECORD_REPEATS ||
           record->kind == RECORD_PUBLISHER_OPEN || record->kind == RECORD_PUBLISHER_CLOSE;
}

/* Writes record_size bytes. */
void record_encode(const struct record *record, uint64_t incarnation, uint8_t *to);

/* Reads the record at the start of `*records` and moves past it, unless it is cut short. It trusts
 * the contents. */
MUST_USE bool record_take(struct bytes *records, struct record *record);

/* The same, unless the checksum is wrong. */
MUST_USE bool record_take_checked(struct bytes *records, uint64_t incarnation,
                                  struct record *record);
