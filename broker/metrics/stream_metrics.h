/* The metrics of streams. Every copy has the counters, which stand still unless it leads, so that
 * rate() has a sample to start from when it does. Only the leader has the gauges. */
#pragma once

#include "broker/state.h"

void stream_metrics_expose(const struct stream *stream, struct exposition *out);

/* Counts the streams that the broker answers for. The controller's count has those with no leader.
 */
void stream_metrics_expose_states(const struct broker *broker, struct exposition *out);
