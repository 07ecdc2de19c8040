#include "proto/base/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Integers below 10^15 and these powers are exact doubles, so one division or multiplication of
 * the two is correctly rounded. That covers most real data at a tenth of the C library's cost. */
enum {
    EXACT_DIGITS = 15,
    EXACT_POWER_MAX = 22,
    WORD_DIGITS = 19 /* So many fit in 64 bits, as does that power of ten. */
};

/* No text has decimals enough to bring an exponent back from here. */
#define EXPONENT_CAP (INT64_MAX / 100)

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

/* Steps over any digits and appends them to `*total`, which may wrap. Returns their count. */
static size_t take_digits(struct bytes *text, uint64_t *total)
{
    size_t count = 0;
    for (; count < text->size && is_digit(text->data[count]); count++) {
        *total = *total * 10 + text->data[count] - '0';
    }
    *text = bytes_after(*text, count);
    return count;
}

/* Whether take_digits wrapped, when it took `count` digits from `text` and at most a point. */
static bool has_wrapped(struct bytes text, size_t count)
{
    for (size_t i = 0; count > WORD_DIGITS && text.data[i] <= '0'; i++) {
        count -= text.data[i] == '0';
    }
    return count > WORD_DIGITS;
}

bool number_parse_integer(struct bytes text, int64_t *value)
{
    struct bytes rest = text;
    bool negative = take_sign(&rest);
    uint64_t total = 0;
    size_t digits = take_digits(&rest, &total);
    if (digits == 0 || rest.size > 0 || has_wrapped(text, digits) ||
        total > (uint64_t)INT64_MAX + negative) {
        return false;
    }
    *value = (int64_t)(negative ? -total : total);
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

/* The double nearest to digits / 10^decimals, for any `digits` but 0 and up to WORD_DIGITS
 * decimals.
 *
 * With both shifted to the top of a word, the quotient has 63 or 64 bits, of which a double keeps
 * 53. A remainder sets the lowest, so that the conversion sees a tie only where there is one. */
static double divide_exactly(uint64_t digits, int decimals)
{
    uint64_t divisor = (uint64_t)powers_of_ten[decimals];
    int digits_shift = __builtin_clzll(digits);
    int divisor_shift = __builtin_clzll(divisor);
    divisor <<= divisor_shift;
    __uint128_t dividend = (__uint128_t)digits << (digits_shift + 63);
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (__uint128_t)quotient * divisor != dividend;
    return ldexp((double)quotient, divisor_shift - digits_shift - 63);
}

bool number_parse_double(struct bytes text, double *value)
{
    struct bytes rest = text;
    bool negative = take_sign(&rest);
    uint64_t mantissa = 0;
    size_t digits = take_digits(&rest, &mantissa);
    size_t decimals = 0;
    if (rest.size > 0 && rest.data[0] == '.') {
        rest = bytes_after(rest, 1);
        decimals = take_digits(&rest, &mantissa);
        digits += decimals;
    }
    int64_t exponent = 0;
    if (digits == 0 || (rest.size > 0 && !parse_exponent(rest, &exponent))) {
        return false;
    }
    exponent -= (int64_t)decimals;
    double magnitude;
    if (digits <= EXACT_DIGITS && llabs(exponent) <= EXACT_POWER_MAX) {
        double scale = powers_of_ten[llabs(exponent)];
        magnitude = exponent < 0 ? (double)mantissa / scale : (double)mantissa * scale;
    } else if (exponent <= 0 && exponent >= -WORD_DIGITS && mantissa > 0 &&
               !has_wrapped(text, digits)) {
        magnitude = divide_exactly(mantissa, (int)-exponent);
    } else {
        return parse_with_library(text, value);
    }
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* Writes `digits` with a point before the last `decimals` of them, if there are any. */
static void write_scaled(struct buffer *out, bool negative, uint64_t digits, int decimals)
{
    char text[32];
    char *start = text + sizeof text;
    if (decimals > 0) {
        for (; decimals > 0; decimals--, digits /= 10) {
            *--start = (char)('0' + digits % 10);
        }
        *--start = '.';
    }
    do {
        *--start = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits > 0);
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

/* Writes what the library would, with `decimals` or more, unless that has an exponent or more than
 * WORD_DIGITS decimals. The value is mantissa / 2^shift, so its digits take no more than 117 bits
 * to find exactly. As in printf, a tie goes to the even digit. */
static bool write_exactly(struct buffer *out, double value, int decimals)
{
    double magnitude = fabs(value);
    if (!(magnitude >= 1e-4 && magnitude < powers_of_ten[EXACT_DIGITS])) {
        return false;
    }
    int exponent;
    uint64_t mantissa = (uint64_t)ldexp(frexp(magnitude, &exponent), DBL_MANT_DIG);
    int shift = DBL_MANT_DIG - exponent;
    for (; decimals <= WORD_DIGITS; decimals++) {
        __uint128_t scaled = (__uint128_t)mantissa * (uint64_t)powers_of_ten[decimals];
        __uint128_t under_half = ((__uint128_t)1 << (shift - 1)) - 1;
        uint64_t digits = (uint64_t)((scaled + under_half + (scaled >> shift & 1)) >> shift);
        if (divide_exactly(digits, decimals) == magnitude) {
            write_scaled(out, value < 0, digits, decimals);
            return true;
        }
    }
    return false;
}

void number_write_double(struct buffer *out, double value)
{
    double magnitude = fabs(value);
    int decimals = 1;
    for (; decimals <= EXACT_DIGITS; decimals++) {
        double scaled = magnitude * powers_of_ten[decimals];
        if (!(scaled < powers_of_ten[EXACT_DIGITS])) {
            break;
        }
        int64_t digits = (int64_t)(scaled + 0.5); // NOLINT(bugprone-incorrect-roundings)
        if ((double)digits / powers_of_ten[decimals] == magnitude) {
            write_scaled(out, signbit(value) != 0, (uint64_t)digits, decimals);
            return;
        }
    }
    if (!write_exactly(out, value, decimals)) {
        write_with_library(out, value);
    }
}
