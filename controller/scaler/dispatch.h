/* The fleet's dealings with its driver. A start or a stop goes out only once the stored record
 * shows it, and one at a time for each node. Lists find what the record lacks, or has in vain. */
#pragma once

#include "controller/scaler/fleet.h"

/* Makes every call that is due. */
void dispatch_calls(struct fleet *fleet);

void dispatch_take_answer(struct fleet *fleet, const struct driver_answer *answer);
