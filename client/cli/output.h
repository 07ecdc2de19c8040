/* All that goes to stdout. */
#pragma once

#include "proto/base/buffer.h"

/* Writes all of `text`, and empties it whatever happens. STATUS_END if the reader has gone, as
 * `head` does, which is no failure. */
MUST_USE enum status output_write(struct buffer *text, struct error *error);

/* Opens a new file for writing. It never writes over one. */
MUST_USE enum status output_create(const char *path, unsigned mode, int *file, struct error *error);

/* Whether `stem` with an extension after it names a file. */
MUST_USE enum status output_check_stem(const char *stem, struct error *error);
