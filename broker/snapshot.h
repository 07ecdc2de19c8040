/* A snapshot is a stream's ledger, catalog and extents as of one committed position. With it, a
 * start reads only the log after that position, and the segments before it can go.
 *
 *     file = "SEULASNP" u32(version) u64(incarnation) record* the SNAPSHOT_END record
 *
 * Filters are most of it, so they are written a piece at a time while the stream goes on. A
 * subscriber whose filters are about to change has the rest of them written first. */
#pragma once

#include "broker/subscriber.h"

#define SNAPSHOT_FILE_NAME "snapshot"

struct snapshot {
    struct log_place place;
    struct roster unwritten; /* Subscribers. No filter may be swept while there are any. */
    struct buffer chunk;
    ARRAY(struct slice) pieces;
    uint64_t size;
    uint64_t record_count;
};

/* Makes the stream's `tidier.snapshot`. */
void snapshot_begin(struct stream *stream);

/* Does a short piece of it. True once it has no more to do. */
bool snapshot_advance(struct stream *stream);

void snapshot_before_change(struct subscriber *subscriber);

/* Fills in the job that writes it, which takes its pieces. */
void snapshot_plan_write(struct stream *stream, struct disk_job *job);

/* Does nothing if the stream has none. */
void snapshot_end(struct stream *stream);

/* About how large one would be now. */
uint64_t snapshot_estimate(const struct stream *stream);

/* Gives an empty stream the state that the file holds. */
MUST_USE enum status snapshot_restore(struct stream *stream, struct bytes file,
                                      struct error *error);
