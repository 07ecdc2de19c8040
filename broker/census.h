/* Answers `status` and `stream-list`, by asking every node that is alive for its own part: itself,
 * and the streams that it leads. */
#pragma once

#include "broker/state.h"

#define CENSUS_COMMAND "census"

/* Each is work for every node, so it refuses while many are under way. */
MUST_USE enum status census_begin(struct broker *broker, struct link *link, bool has_nodes,
                                  struct error *error);
void censuses_free(struct broker *broker);
