/* A seulad of our own, with the process driver and the scaling that is to be tried. */
#pragma once

#include "bench/common/scratch.h"
#include "bench/elastic/options.h"

/* After a failure there is nothing to stop. */
MUST_USE enum status scratch_server_start(struct scratch *server, const struct options *options,
                                          const struct tuning *tuning, struct error *error);
MUST_USE enum status scratch_server_stop(struct scratch *server, struct error *error);
