/* The files that a run writes. They are opened before it, so that a bad path does not waste it, but
 * each keeps what it held until there is something to put in its place. */
#pragma once

#include <stdio.h>

#include "bench/elastic/options.h"

/* Zero it first. */
struct outputs {
    const struct options *options;
    FILE *files[OUTPUT_COUNT];
};

MUST_USE enum status outputs_open(struct outputs *outputs, const struct options *options,
                                  struct error *error);

/* Empties the file. NULL if it is not wanted. */
FILE *outputs_begin(struct outputs *outputs, enum output output);

/* Returns `status`, or if that is STATUS_OK, any failure to write. */
MUST_USE enum status outputs_close(struct outputs *outputs, enum status status,
                                   struct error *error);
