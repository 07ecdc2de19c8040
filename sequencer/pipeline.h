/* A subscriber on its own. Its graph is a chain whose edges are released on sending, so its matches
 * go out in order, as fast as its credit allows. */
#pragma once

#include "sequencer/state.h"

/* Becomes the taker of a new unit. */
void pipeline_begin(struct unit *unit);
