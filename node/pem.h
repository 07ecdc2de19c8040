/* Certificates and private keys, as files. */
#pragma once

#include "proto/base/buffer.h"

/* Fills an empty `text`, to be released whatever the result. A failure begins with `flag`. */
MUST_USE enum status pem_read(const char *flag, const char *path, struct buffer *text,
                              struct error *error);
