#include "proto/formats/numeral.h"

#include <float.h>
#include <math.h>

#include "proto/base/number.h"

static size_t count_significant_digits(struct bytes text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size && (text.data[i] | 0x20) != 'e'; i++) {
        count += text.data[i] >= (count == 0 ? '1' : '0');
    }
    return count;
}

bool numeral_value(struct bytes text, struct value *value)
{
    *value = value_integer(0);
    if (number_parse_integer(text, &value->integer)) {
        return true;
    }
    value->type = VALUE_DOUBLE;
    if (!number_parse_double(text, &value->real)) {
        return false;
    }
    size_t digits_held = isnormal(value->real) ? DBL_DIG : 0;
    if (text.size > digits_held && count_significant_digits(text) > digits_held) {
        value->bytes = text;
    }
    return true;
}
