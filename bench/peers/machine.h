/* What a comparison runs on, and what is installed there. */
#pragma once

#include <jansson.h>

#include "proto/base/status.h"

struct program {
    const char *package;         /* Debian's. */
    const char *version_command; /* For the shell. */
    const char *before_version;  /* In what that prints. */
};

/* Lets programs be found where Debian puts servers. Call it first, with no other thread running. */
void machine_extend_path(void);

/* A string, or NULL if the program does not run. */
json_t *machine_find_version(const struct program *program);

/* Its processor, cores, memory, kernel and load, and how long a sync takes in the temporary
 * folder, which fails if that cannot be written to. */
MUST_USE enum status machine_describe(json_t **machine, struct error *error);
