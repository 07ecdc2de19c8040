/* Bytes as text, for JSON. */
#pragma once

#include <sodium.h>

#include "proto/base/buffer.h"
#include "proto/base/must.h"

static inline void base64_append(struct buffer *out, struct bytes data)
{
    size_t size = sodium_base64_encoded_len(data.size, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(must_have(buffer_reserve(out, size)), size, data.data, data.size,
                      sodium_base64_VARIANT_ORIGINAL);
    out->size += size - 1; /* Less its NUL. */
}
