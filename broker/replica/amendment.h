/* How a leader changes its stream's charter: copies go to the brokers that rank highest for the
 * stream, those that keep up are in sync, and the highest of those leads.
 *
 * The in-sync set never shrinks below its minimum. A member that is gone then stays in it, and
 * holds up commits until another can take its place, so whatever commits is always on that many
 * disks. */
#pragma once

#include "broker/state.h"

void amendment_advance(struct stream *stream, const struct charter *charter);

uint64_t amendment_score(const char *stream, uint64_t disk);

/* How many copies it is to have, if there are so many brokers. */
uint64_t amendment_replicas(const struct broker *broker, const Wire__Settings *settings);
