/* A folder that lasts for one test. */
#pragma once

#include "proto/base/bytes.h"

struct scratch {
    char path[sizeof "/tmp/seula-XXXXXX"];
    char file[128];
};

void scratch_make(struct scratch *scratch);
void scratch_remove(const struct scratch *scratch);

/* The path lasts until the next call. */
const char *scratch_path(struct scratch *scratch, const char *name);
const char *scratch_write(struct scratch *scratch, const char *name, const char *text);
