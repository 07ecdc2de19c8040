/* Where a stream is in its cluster, as JSON. */
#pragma once

#include <jansson.h>

#include "broker/state.h"

/* Adds to the description of a stream that is open: its counts, or else its lists of copies,
 * matchers, sequencers and cubes. */
void map_report_add(const struct stream *stream, json_t *json, bool has_lists);
