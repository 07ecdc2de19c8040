/* The quarantine executor: brings each layer to its wanted size. A surplus node is kept while it is
 * paid for, so that the next growth can have it back with no start-up. It follows Suprex, from
 * Aslanpour, Ghobaei-Arani and Toosi, "Auto-scaling web applications in clouds: a cost-aware
 * approach". */
#pragma once

#include "controller/scaler/fleet.h"

/* Call it after the step's decision. The presences are for their names, which are not free. */
void quarantine_execute(struct fleet *fleet, const struct presence *presences, size_t count);
