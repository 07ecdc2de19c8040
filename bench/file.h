/* One of a workload's files, held whole. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/status.h"

typedef enum status file_taker(void *context, const char *path, struct bytes text,
                               struct error *error);

/* Passes on the file's path and text, which are valid only during the call. */
MUST_USE enum status file_read(const char *folder, const char *name, file_taker *take,
                               void *context, struct error *error);
