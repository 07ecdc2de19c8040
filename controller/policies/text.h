/* For the settings that are lists, such as tiers and schedules. */
#pragma once

#include "proto/base/number.h"

/* Takes what comes before `separator`, or all that is left, and says whether there was one. */
static inline bool text_take(struct bytes *rest, char separator, struct bytes *part)
{
    const uint8_t *end = rest->size > 0 ? memchr(rest->data, separator, rest->size) : NULL;
    *part = bytes_of(rest->data, end != NULL ? (size_t)(end - rest->data) : rest->size);
    *rest = bytes_after(*rest, part->size + (end != NULL));
    return end != NULL;
}

MUST_USE static inline bool text_to_count(struct bytes text, uint32_t most, uint32_t *count)
{
    int64_t value = 0;
    bool is_valid = number_parse_integer(text, &value) && value >= 0 && value <= most;
    *count = is_valid ? (uint32_t)value : 0;
    return is_valid;
}
