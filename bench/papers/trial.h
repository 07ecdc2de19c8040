/* The load generator, as the experiments that watch a cluster over time use it. */
#pragma once

#include "bench/run/load.h"
#include "bench/run/seula_system.h"

/* Plays `skewed` with so many filters, in place of the plan's workload. The result is to be
 * released either way, and its faults are no failure. */
MUST_USE enum status trial_run(struct seula_settings *settings, struct plan plan, uint64_t filters,
                               struct result *result, struct error *error);
