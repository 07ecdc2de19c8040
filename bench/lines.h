/* The lines of one of a workload's files. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

typedef enum status line_taker(void *context, struct bytes line, struct error *error);

/* Passes on each line that is not blank, less its end and any byte order mark. It stops at a
 * failure, and puts the file and line before the message. A file with no such line is invalid. */
MUST_USE enum status lines_read(const char *folder, const char *name, line_taker *take,
                                void *context, struct error *error);
