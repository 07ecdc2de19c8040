/* Which node goes into quarantine, and which comes out. The cost-aware and load-aware choices are
 * Algorithms 5 and 6 of Aslanpour, Ghobaei-Arani and Toosi, "Auto-scaling web applications in
 * clouds: a cost-aware approach". Each function gives NULL if no node will do. */
#pragma once

#include "controller/scaler/fleet.h"

/* Of those that start or serve. */
struct fleet_node *surplus_choose(const struct fleet *fleet, enum layer layer, size_t type);

/* Of those in quarantine, the best to have back. */
struct fleet_node *surplus_choose_restored(const struct fleet *fleet, enum layer layer,
                                           size_t type);

/* Of those in quarantine, the one to release early to make room. LAYER_COUNT is either layer. */
struct fleet_node *surplus_choose_evicted(const struct fleet *fleet, enum layer layer);
