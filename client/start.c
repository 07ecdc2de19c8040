#include "client/start.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "proto/base/number.h"
#include "proto/base/units.h"

#define DIGITS "0123456789"

enum {
    INCARNATION_DIGITS = 16
};

static bool read_position(const char *text, struct subscriber_start *start)
{
    size_t digits = strspn(text, DIGITS);
    int64_t position;
    if (!number_parse_integer(bytes_of(text, digits), &position)) {
        return false;
    }
    start->position = (uint64_t)position;
    const char *rest = text + digits;
    if (*rest == '@' && strspn(rest + 1, DIGITS "abcdefABCDEF") == INCARNATION_DIGITS) {
        start->incarnation = strtoull(rest + 1, NULL, 16);
        rest += 1 + INCARNATION_DIGITS;
    }
    return *rest == '\0';
}

/* Returns what follows the time of day, which may be left out. */
static const char *read_clock(const char *text, struct tm *parts, uint64_t *fraction_ms)
{
    const char *rest =
        *text == '\0' || strchr("Tt ", *text) == NULL ? NULL : strptime(text + 1, "%H:%M", parts);
    if (rest == NULL || *rest != ':') {
        return rest == NULL ? text : rest;
    }
    rest = strptime(rest, ":%S", parts);
    if (rest != NULL && *rest == '.') {
        for (uint64_t worth_ms = 100; *++rest >= '0' && *rest <= '9'; worth_ms /= 10) {
            *fraction_ms += worth_ms * (uint64_t)(*rest - '0');
        }
    }
    return rest;
}

static bool read_time(const char *text, uint64_t *unix_ms)
{
    struct tm parts = {.tm_isdst = -1};
    uint64_t fraction_ms = 0;
    const char *rest = strspn(text, DIGITS) == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    if (rest == NULL || (rest = read_clock(rest, &parts, &fraction_ms)) == NULL) {
        return false;
    }
    bool has_zone = *rest != '\0';
    if (has_zone && ((rest = strptime(rest, "%z", &parts)) == NULL || *rest != '\0')) {
        return false;
    }
    struct tm given = parts;
    time_t seconds = has_zone ? timegm(&parts) - given.tm_gmtoff : mktime(&parts);
    *unix_ms = seconds < 0 ? 0 : (uint64_t)seconds * 1000 + fraction_ms;
    return parts.tm_mon == given.tm_mon; /* The 30th of February has moved on. */
}

enum status start_parse(const char *text, struct subscriber_start *start, struct error *error)
{
    start->incarnation = 0;
    start->is_ago = false;
    if (strcasecmp(text, "now") == 0) {
        start->kind = WIRE__START__START_NOW;
    } else if (strcasecmp(text, "start") == 0) {
        start->kind = WIRE__START__START_FIRST;
    } else if (read_position(text, start)) {
        start->kind = WIRE__START__START_POSITION;
    } else if (read_time(text, &start->position)) {
        start->kind = WIRE__START__START_TIME;
    } else if (text[strspn(text, DIGITS ".")] != '\0' &&
               units_parse_duration(text, &start->position, NULL) == STATUS_OK) {
        start->kind = WIRE__START__START_TIME;
        start->is_ago = true;
    } else {
        return FAIL(error, STATUS_INVALID,
                    "'%s' is not now, start, a position, a time such as 2024-05-01T12:00:00Z, or "
                    "how long ago, such as 15m",
                    text);
    }
    return STATUS_OK;
}
