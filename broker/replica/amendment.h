/* How a leader changes its stream's charter: copies go to the brokers that rank highest for the
 * stream, those that keep up are in sync, and the highest of those leads.
 *
 * The in-sync set never shrinks below its minimum. A member that is gone then stays in it, and
 * holds up commits until another can take its place, so whatever commits is always on that many
 * disks. */
#pragma once

#include "broker/state.h"

void amendment_advance(struct stream *stream, const struct charter *charter);

/* Adds the other replicas to the first charter of a new stream, which waits for the brokers that
 * etcd lists even if they have yet to answer. */
void amendment_enlist(const struct stream *stream, struct charter *charter);

/* The broker that has this disk, or NULL unless it is alive. */
const struct site *amendment_find_site(const struct stream *stream, uint64_t disk);

uint64_t amendment_score(const char *stream, uint64_t disk);

/* How many copies it is to have, if there are so many brokers. */
uint64_t amendment_replicas(const struct broker *broker, const Wire__Settings *settings);
