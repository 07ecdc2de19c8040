/* A copy that follows a leader: it writes the records that it is sent, says how far it has, and
 * applies those that have committed, so that it is ready to lead. It follows only the epoch that it
 * has itself read in etcd. */
#pragma once

#include "broker/state.h"

MUST_USE enum status following_accept(struct broker *broker, struct link *link,
                                      const Wire__Lead *lead, struct error *error);

/* `reason` may be NULL. It does nothing unless the stream follows. */
void following_end(struct stream *stream, const struct error *reason);

uint32_t following_epoch(const struct stream *stream);
uint64_t following_commit_point(const struct stream *stream);

/* Tells the leader what has been written. */
void following_advance(struct stream *stream);

/* Whether the copy's ledger is still ahead of its log, so that a restart could make nothing of it.
 */
bool following_is_seeding(const struct stream *stream);
