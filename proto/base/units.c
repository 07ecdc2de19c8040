#include "proto/base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "proto/base/number.h"

struct unit {
    const char *suffix;
    double scale;
};

static bool parse_scaled(const char *text, const struct unit *units, size_t count, uint64_t *value)
{
    size_t digits = strspn(text, "0123456789.");
    const char *suffix = text + digits + strspn(text + digits, " ");
    double number;
    if (!number_parse_double(bytes_of(text, digits), &number)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(suffix, units[i].suffix) == 0 && number * units[i].scale < 0x1p62) {
            *value = (uint64_t)llround(number * units[i].scale);
            return true;
        }
    }
    return false;
}

enum status units_parse_count(const char *text, uint64_t *count, struct error *error)
{
    int64_t value;
    if (!number_parse_integer(bytes_from_text(text), &value) || value < 0) {
        return FAIL(error, STATUS_INVALID, "'%s' is not a whole number, such as 100", text);
    }
    *count = (uint64_t)value;
    return STATUS_OK;
}

enum status units_parse_size(const char *text, uint64_t *size_bytes, struct error *error)
{
    static const struct unit units[] = {
        {"", 1},      {"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
        {"TB", 1e12}, {"TiB", 0x1p40}, {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    };
    if (!parse_scaled(text, units, COUNT_OF(units), size_bytes)) {
        return FAIL(error, STATUS_INVALID, "'%s' is not a size, such as 64KiB or 10GiB", text);
    }
    return STATUS_OK;
}

enum status units_parse_duration(const char *text, uint64_t *duration_ms, struct error *error)
{
    static const struct unit units[] = {
        {"", 1e3},          {"ms", 1},           {"s", 1e3},        {"second", 1e3},
        {"seconds", 1e3},   {"m", 60e3},         {"min", 60e3},     {"minute", 60e3},
        {"minutes", 60e3},  {"h", 3600e3},       {"hour", 3600e3},  {"hours", 3600e3},
        {"d", 86400e3},     {"day", 86400e3},    {"days", 86400e3}, {"w", 604800e3},
        {"week", 604800e3}, {"weeks", 604800e3},
    };
    size_t size = strlen(text);
    if (size > 0 && text[size - 1] == 'M') {
        return FAIL(error, STATUS_INVALID,
                    "'%s' could be minutes, months or megabytes; write m for minutes", text);
    }
    if (!parse_scaled(text, units, COUNT_OF(units), duration_ms)) {
        return FAIL(error, STATUS_INVALID, "'%s' is not a duration, such as 500ms, 5s or 2h", text);
    }
    return STATUS_OK;
}

struct size_text units_size(uint64_t size_bytes)
{
    static const char *const suffixes[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(suffixes) && size_bytes >> (10 * (unit + 1)) > 0) {
        unit++;
    }
    uint64_t tenths = (uint64_t)llround(ldexp((double)size_bytes * 10, -10 * (int)unit));
    struct size_text out;
    if (tenths % 10 == 0) {
        snprintf(out.text, sizeof out.text, "%" PRIu64 " %s", tenths / 10, suffixes[unit]);
    } else {
        snprintf(out.text, sizeof out.text, "%u.%u %s", (unsigned)(tenths / 10),
                 (unsigned)(tenths % 10), suffixes[unit]);
    }
    return out;
}

static int fold(char character)
{
    return character == '_'                       ? '-'
           : character >= 'A' && character <= 'Z' ? character | 32
                                                  : character;
}

bool setting_names_equal(const char *left, const char *right)
{
    for (; fold(*left) == fold(*right); left++, right++) {
        if (*left == '\0') {
            return true;
        }
    }
    return false;
}
