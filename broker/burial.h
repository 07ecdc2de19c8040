/* Puts an event that a group has given up on into the stream of dead letters, which may have
 * another leader, and tells the sequencer once it has committed there, or could not. */
#pragma once

#include "broker/state.h"

void burial_begin(struct stream *stream, uint64_t feed, const Wire__Bury *bury, struct bytes batch);
void burials_free(struct broker *broker);

/* The other half, at the leader of the dead letters. */
MUST_USE enum status burial_accept(struct broker *broker, struct link *link,
                                   const Wire__Deposit *deposit, struct error *error);
