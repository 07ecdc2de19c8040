/* Lets go of what is older than a stream's age, or beyond its size, and takes the snapshots that
 * allow it. It drops whole parts, segments on disk and extents in memory, and never an event that
 * is within both limits or that the pass still needs. It waits for no cursor. */
#pragma once

#include "broker/state.h"

/* The stream's own, or else the server's. UINT64_MAX is no limit. */
uint64_t retention_ms(const struct stream *stream);
uint64_t retention_bytes(const struct stream *stream);

void retention_advance(struct stream *stream);

/* Takes the result of one of its jobs. */
void retention_finish_job(struct stream *stream, const struct disk_job *job);
