/* The gateway's JSON: bytes are in base64, int64s are strings, and zero values are left out. */
#pragma once

#include <jansson.h>

#include "proto/base/buffer.h"

json_t *field_of_bytes(struct bytes bytes);
json_t *field_of_number(uint64_t number);

/* Replaces what `out` holds. */
struct bytes field_bytes(const json_t *object, const char *name, struct buffer *out);
uint64_t field_number(const json_t *object, const char *name);
const char *field_text(const json_t *object, const char *name);

static inline bool field_is_true(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}
