/* The fleet, its history and its timeline as JSON, for the CLI and the dashboard. */
#pragma once

#include "controller/scaler/timeline.h"

struct scaler_counts describe_counts(const struct fleet *fleet, enum layer layer);
json_t *describe_fleet(const struct fleet *fleet);

/* Each is a list of what has a time of `since_ms` or later. */
json_t *describe_history(const struct history *history, uint64_t since_ms);
json_t *describe_timeline(const struct timeline *timeline, uint64_t since_ms);
