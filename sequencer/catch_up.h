/* Serves a unit from the log, until it reaches its queue. It reads committed records from the
 * broker and sifts them through the unit's own filters, each valid where it was valid for the
 * matcher. So it finds what the matcher found, or would have, and flows into live delivery with no
 * hole or repeat. */
#pragma once

#include "sequencer/state.h"

/* The unit is behind, and its taker has room, which only a delivery takes away. */
void catch_up_wake(struct unit *unit);

/* Does a short piece of work for the sequencer's laggards, in turn. */
void catch_up_step(struct sequencer *sequencer);

/* Each takes the broker's answer. */
void catch_up_take_records(struct unit *unit, const Wire__Records *records, struct slice bulk);
void catch_up_take_filters(struct unit *unit, const Wire__Loaded *loaded);

/* Frees what it holds for the unit, if anything. */
void catch_up_end(struct unit *unit);
