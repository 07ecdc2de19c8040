/* Files that are read whole, and files of results. A NULL `folder` leaves `name` as it is. */
#pragma once

#include <stdio.h>

#include "proto/base/buffer.h"
#include "proto/base/status.h"

typedef enum status file_taker(void *context, const char *path, struct bytes text,
                               struct error *error);

/* Passes on the file's path and text, which are valid only during the call. */
MUST_USE enum status file_read(const char *folder, const char *name, file_taker *take,
                               void *context, struct error *error);

/* Makes it and its parents, unless they are there. */
MUST_USE enum status folder_make(const char *folder, struct error *error);

struct output {
    FILE *file;
    char *path;
};

/* After a failure there is nothing to close. */
MUST_USE enum status output_open(struct output *output, const char *folder, const char *name,
                                 struct error *error);
MUST_USE enum status output_close(struct output *output, struct error *error);

MUST_USE enum status file_write(const char *folder, const char *name, struct bytes text,
                                struct error *error);
