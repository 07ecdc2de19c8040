#include "proto/base/number.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Integers below 10^15 and these powers are exact doubles, so one division or multiplication of
 * the two is correctly rounded. That covers most real data at a tenth of the C library's cost. */
enum {
    EXACT_DIGITS = 15,
    EXACT_POWER_MAX = 22,
    EXPONENT_CAP = 100000
};
static const double powers_of_ten[EXACT_POWER_MAX + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Steps over a sign, and says whether it was a minus. */
static bool take_sign(struct bytes *text)
{
    bool negative = text->size > 0 && text->data[0] == '-';
    if (negative || (text->size > 0 && text->data[0] == '+')) {
        *text = bytes_after(*text, 1);
    }
    return negative;
}

bool number_parse_integer(struct bytes text, int64_t *value)
{
    bool negative = take_sign(&text);
    int64_t total = 0; /* Kept negative, where the range is one wider. */
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_sub_overflow(total, text.data[i] - '0', &total)) {
            return false;
        }
    }
    if (text.size == 0 || (!negative && total == INT64_MIN)) {
        return false;
    }
    *value = negative ? total : -total;
    return true;
}

static bool parse_exponent(struct bytes text, int64_t *exponent)
{
    if (text.data[0] != 'e' && text.data[0] != 'E') {
        return false;
    }
    text = bytes_after(text, 1);
    bool negative = take_sign(&text);
    int64_t total = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i])) {
            return false;
        }
        total = MIN(total * 10 + (text.data[i] - '0'), EXPONENT_CAP);
    }
    *exponent = negative ? -total : total;
    return text.size > 0;
}

/* glibc keeps the C locale in static memory, so this cannot fail and needs no freeing. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static bool parse_with_library(struct bytes text, double *value)
{
    char *copy = strndup((const char *)text.data, text.size);
    if (copy == NULL) {
        return false;
    }
    *value = strtod_l(copy, NULL, c_locale());
    free(copy);
    return true;
}

bool number_parse_double(struct bytes text, double *value)
{
    struct bytes rest = text;
    bool negative = take_sign(&rest);
    uint64_t mantissa = 0;
    size_t digits = 0;
    size_t decimals = 0;
    bool after_point = false;
    for (; rest.size > 0; rest = bytes_after(rest, 1)) {
        if (is_digit(rest.data[0])) {
            mantissa = mantissa * 10 + (uint64_t)(rest.data[0] - '0');
            digits++;
            decimals += after_point;
        } else if (rest.data[0] == '.' && !after_point) {
            after_point = true;
        } else {
            break;
        }
    }
    int64_t exponent = 0;
    if (digits == 0 || (rest.size > 0 && !parse_exponent(rest, &exponent))) {
        return false;
    }
    exponent -= (int64_t)decimals;
    if (digits > EXACT_DIGITS || llabs(exponent) > EXACT_POWER_MAX) {
        return parse_with_library(text, value);
    }
    double scale = powers_of_ten[llabs(exponent)];
    double magnitude = exponent < 0 ? (double)mantissa / scale : (double)mantissa * scale;
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* Writes `digits` with a point before the last `decimals` of them, if there are any. */
static void write_scaled(struct buffer *out, bool negative, uint64_t digits, int decimals)
{
    char text[32];
    char *start = text + sizeof text;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0) {
            *--start = '.';
        }
        *--start = (char)('0' + digits % 10);
    }
    if (negative) {
        *--start = '-';
    }
    buffer_append(out, bytes_of(start, (size_t)(text + sizeof text - start)));
}

void number_write_integer(struct buffer *out, int64_t value)
{
    write_scaled(out, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

static void write_with_library(struct buffer *out, double value)
{
    char text[32];
    locale_t callers = uselocale(c_locale());
    for (int precision = EXACT_DIGITS; precision <= 17; precision++) {
        snprintf(text, sizeof text, "%.*g", precision, value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    uselocale(callers);
    buffer_append_text(out, text);
    if (strpbrk(text, ".e") == NULL) {
        buffer_append_text(out, ".0");
    }
}

void number_write_double(struct buffer *out, double value)
{
    double magnitude = fabs(value);
    for (int decimals = 1; decimals <= EXACT_DIGITS; decimals++) {
        double scaled = magnitude * powers_of_ten[decimals];
        if (!(scaled < powers_of_ten[EXACT_DIGITS])) {
            break;
        }
        uint64_t digits = (uint64_t)(int64_t)(scaled + 0.5); // NOLINT(bugprone-incorrect-roundings)
        if ((double)digits / powers_of_ten[decimals] == magnitude) {
            write_scaled(out, signbit(value) != 0, digits, decimals);
            return;
        }
    }
    write_with_library(out, value);
}
