/* A lockstep set: subscribers none of which gets an event until every member has acknowledged the
 * earlier events that conflict with it. Their matches are merged by position into one graph, with a
 * lane for each member.
 *
 * The graph is built afresh whenever a member comes or goes, from where each has acknowledged, and
 * what a member has been sent is then awaited and not sent again. While one has no link, nobody
 * knows what it has handled, so the set stands still. */
#pragma once

#include "sequencer/state.h"

/* Becomes the taker of a new unit, in the feed's set of that name. */
void lockstep_begin(struct unit *unit, struct bytes name);

/* If the unit is a member of a set, that delivers nothing more. */
void lockstep_halt(struct unit *unit);
