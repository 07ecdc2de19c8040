/* What the driver's nodes cost, and when it is cheapest to let one go. */
#pragma once

#include "controller/scaler/fleet.h"

/* Adds to its layer's cost each period that the node has begun. */
void billing_charge(struct fleet *fleet, struct fleet_node *node);

int64_t billing_paid_left_ms(const struct fleet *fleet, const struct fleet_node *node);

/* When to begin draining a node that is in quarantine from `since_ms`: after about one start-up
 * time, and just soon enough for it to be gone before its next period. */
int64_t billing_release_ms(const struct fleet *fleet, const struct fleet_node *node,
                           int64_t since_ms);

/* What so many nodes would cost an hour. Those started by hand are free. */
double billing_hour_cost(const struct fleet *fleet, enum layer layer,
                         const uint32_t counts[NODE_TYPES_MAX]);

bool billing_fits_budget(const struct tuning *tuning, double hour_cost);
