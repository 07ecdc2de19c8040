/* What a stream may be called. The name is also that of its folder, and appears in URLs. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

enum {
    STREAM_NAME_BYTES_MAX = 128
};

MUST_USE enum status stream_name_check(struct bytes name, struct error *error);
