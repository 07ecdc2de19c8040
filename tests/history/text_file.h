#pragma once

#include "proto/base/buffer.h"

/* Appends all of a file to `out`. */
MUST_USE enum status text_file_read(const char *path, struct buffer *out, struct error *error);
