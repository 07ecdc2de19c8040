/* A snapshot is a portrait of a stream, with its catalog and extents. With it, a start reads only
 * the log after its position, and the segments before that can go.
 *
 *     file = "SEULASNP" u32(version) u64(incarnation) record* the SNAPSHOT_END record */
#pragma once

#include "broker/portrait.h"

#define SNAPSHOT_FILE_NAME "snapshot"

struct portrait *snapshot_begin(struct stream *stream);

/* Fills in the job that writes a complete one, which takes its pieces. */
void snapshot_plan_write(struct portrait *snapshot, struct disk_job *job);

/* About how large one would be now. */
uint64_t snapshot_estimate(const struct stream *stream);

/* Gives an empty stream the state that the file holds. */
MUST_USE enum status snapshot_restore(struct stream *stream, struct bytes file,
                                      struct error *error);
