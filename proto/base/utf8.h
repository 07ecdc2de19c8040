/* UTF-8, which all names and strings are in. */
#pragma once

#include "proto/base/bytes.h"

static inline bool utf8_is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Decodes the first code point and returns its size, or 0 if `text` is empty or does not start with
 * a well-formed one. */
size_t utf8_decode(struct bytes text, uint32_t *code_point);

bool utf8_is_valid(struct bytes text);

/* The longest start of `text` within `size_max` that ends between code points. */
struct bytes utf8_cut(struct bytes text, size_t size_max);
