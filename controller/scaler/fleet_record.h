/* What one controller leaves for the next: a version byte, and a Fleet of fleet.proto. */
#pragma once

#include "controller/scaler/fleet.h"
#include "controller/scaler/overrides.h"

void fleet_record_write(const struct fleet *fleet, const struct overrides *overrides,
                        struct buffer *out);

/* Fills an empty fleet. Its tuning is left with nothing but the record's types, so fleet_retune
 * must follow. */
MUST_USE enum status fleet_record_read(struct bytes record, struct fleet *fleet,
                                       struct overrides *overrides, struct error *error);
