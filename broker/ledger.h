/* Applies records to a stream's ledger: as they commit, as a restart replays them, and as a
 * snapshot holds them. */
#pragma once

#include "broker/state.h"

/* The record is well formed. */
void ledger_apply(struct stream *stream, const struct record *record);
