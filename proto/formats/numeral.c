#include "proto/formats/numeral.h"

#include <float.h>
#include <math.h>

#include "proto/base/number.h"

static bool has_more_digits(struct bytes text, size_t most)
{
    size_t at = 0;
    while (at < text.size && text.data[at] < '1') { /* A sign, a point, or zeros. */
        at++;
    }
    size_t count = 0;
    for (; at < text.size && text.data[at] <= '9' && count <= most; at++) {
        count += text.data[at] != '.';
    }
    return count > most;
}

bool numeral_value(struct bytes text, struct value *value)
{
    *value =
        (struct value){.type = VALUE_INTEGER}; /* In place: a copy of a struct just made stalls. */
    if (number_parse_integer(text, &value->integer)) {
        return true;
    }
    value->type = VALUE_DOUBLE;
    if (!number_parse_double(text, &value->real)) {
        return false;
    }
    size_t digits_held = isnormal(value->real) ? DBL_DIG : 0;
    if (text.size > digits_held && has_more_digits(text, digits_held)) {
        value->bytes = text;
    }
    return true;
}
