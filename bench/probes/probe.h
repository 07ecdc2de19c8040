/* A probe is a small client that a script in bench/measure runs against a server which the script
 * controls. All take their arguments in the same way. */
#pragma once

#include "bench/command.h"
#include "bench/common/caller.h"

/* A list of them ends with one that has no name. */
struct count_flag {
    const char *name;
    uint64_t *value; /* Holds the default. */
};

/* Reads `HOST:PORT STREAM [--NAME N]...`. */
MUST_USE enum status probe_parse(int count, char **arguments, const struct count_flag *flags,
                                 struct target *target, struct error *error);
