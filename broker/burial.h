/* Puts an event that a group has given up on into the stream of dead letters, and tells the
 * sequencer once it has committed there, or could not. */
#pragma once

#include "broker/state.h"

void burial_begin(struct broker *broker, const Wire__Bury *bury, struct bytes batch);
