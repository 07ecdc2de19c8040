/* A group: processes that share one subscriber's events. Each event is a task, which goes to one
 * worker at a time, and only once the task before it with the same key is acknowledged. A task that
 * is not acknowledged is tried again, and in the end becomes a dead letter. */
#pragma once

#include "sequencer/state.h"

/* Becomes the taker of a new unit. `key` is empty for none. */
void group_begin(struct unit *unit, struct bytes key);

/* Takes the broker's answer about a dead letter. */
void group_take_burial(struct unit *unit, const Wire__Buried *buried);
