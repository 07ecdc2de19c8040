/* Holds the fleet against the nodes that answer: which have come up, gone missing or been drained
 * by an operator, and how many were started by hand. */
#pragma once

#include "controller/scaler/fleet.h"

void muster_take(struct fleet *fleet, const struct presence *presences, size_t count);

/* Tells each node whose presence shows another duty than it should have. */
void muster_give_duties(const struct fleet *fleet);
