/* Mends a damaged part of a segment with the same records from another replica. If none has them,
 * the copy stops. */
#pragma once

#include "broker/state.h"

/* `job` is the read that found the damage. False if there is no other replica. Otherwise
 * reading_finish_job is called again, with records that are sound or with the failure. */
bool mending_begin(struct stream *stream, const struct disk_job *job, const struct error *damage);

void mendings_advance(struct stream *stream);
void mendings_end(struct stream *stream);

/* The other half, at a replica that is asked. */
MUST_USE enum status mending_accept(struct broker *broker, struct link *link,
                                    const Wire__Fetch *fetch, struct error *error);
