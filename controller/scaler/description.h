/* The fleet and its history as JSON, for the CLI. */
#pragma once

#include "controller/scaler/fleet.h"

struct scaler_counts describe_counts(const struct fleet *fleet, enum layer layer);
json_t *describe_fleet(const struct fleet *fleet);
json_t *describe_history(const struct history *history);
