/* What a leader tells the controller about a stream. Windows are bounded, so the backlog is here,
 * and only the leader knows how long events have waited since they committed. */
#pragma once

#include "broker/pass/state.h"
#include "proto/cluster/sample.h"

/* Notes what has committed and what has passed. */
void flow_advance(struct stream *stream);

/* How long the oldest event of the backlog has waited, or 0. */
uint64_t flow_oldest_ms(const struct stream *stream);

/* Adds nothing for a stream that is idle, and as narrow as it can be. */
void flow_sample(struct stream *stream, struct sample *sample);
