/* Numbers to and from decimal text, with a point whatever locale the host program has set. */
#pragma once

#include "proto/base/buffer.h"

/* An optional sign and digits. False for anything else, or beyond int64. */
MUST_USE bool number_parse_integer(struct bytes text, int64_t *value);

/* An optional sign, digits with at most one point, and an optional exponent. Gives the nearest
 * double, which is an infinity past the range. False for anything else. */
MUST_USE bool number_parse_double(struct bytes text, double *value);

void number_write_integer(struct buffer *out, int64_t value);

/* Few digits that read back as `value`, always with a point or an exponent. `value` is finite. */
void number_write_double(struct buffer *out, double value);
