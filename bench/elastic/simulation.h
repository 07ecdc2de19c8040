/* Hosts PDetection and the scaler, as the controller does, around a queue and a cloud that are
 * simulated. They are told only of what has already happened. */
#pragma once

#include "bench/elastic/outcome.h"
#include "bench/elastic/trace.h"

MUST_USE enum status simulation_run(const struct trace *trace, struct outcome *outcome,
                                    struct error *error);
