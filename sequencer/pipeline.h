/* A subscriber on its own. Its graph is a chain whose edges are released on sending, so its matches
 * go out in order, as fast as its credit allows. */
#pragma once

#include "sequencer/state.h"

/* Becomes the taker of a new unit. */
void pipeline_begin(struct unit *unit);

/* Places a unit anew and keeps its queue, if it is a pipeline that has waited for its subscriber to
 * arrive from another sequencer. That spares the loading of its filters for a catch-up. */
bool pipeline_take_over(struct unit *unit, const Wire__Place *place);
