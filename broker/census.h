/* Answers `status` and `stream-list`, by asking every node that is alive for its own part: itself,
 * and the streams that it leads. */
#pragma once

#include "broker/state.h"

#define CENSUS_COMMAND "census"

void census_begin(struct broker *broker, struct link *link, bool has_nodes);
void censuses_free(struct broker *broker);
