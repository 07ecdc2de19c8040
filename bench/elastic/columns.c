#include "bench/elastic/columns.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "proto/base/utf8.h"
#include "proto/formats/cell_date.h"

#define COUNT_MAX 1e12
#define TIME_MAX 1e11
#define UNIX_S_LEAST 1e8 /* In 1973. A thousand times as much is taken for milliseconds. */

/* Whether one of the name's words is among `words`, which each end with a space. */
static bool has_word(struct bytes name, const char *words)
{
    for (size_t start = 0, end = 0; start < name.size; start = ++end) {
        while (end < name.size && isalpha(name.data[end])) {
            end++;
        }
        for (const char *word = words; *word != '\0'; word = strchr(word, ' ') + 1) {
            if (strcspn(word, " ") == end - start &&
                strncasecmp(word, (const char *)name.data + start, end - start) == 0) {
                return true;
            }
        }
    }
    return false;
}

static int64_t unit_in(struct bytes name)
{
    return has_word(name, "second seconds sec secs s rps qps ") ? 1
           : has_word(name, "minute minutes min mins rpm ")     ? 60
           : has_word(name, "hour hours h ")                    ? 3600
                                                                : 0;
}

static bool names_counts(struct bytes name)
{
    return has_word(name, "requests request events messages count hits rps qps rpm ");
}

static bool is_date(struct value value)
{
    return value.type == VALUE_STRING &&
           cell_date_kind(value.bytes, &(struct date_style){0}) != DATE_NONE;
}

static bool holds_times(const struct event *row, struct bytes name)
{
    return is_date(event_find(row, name)) ||
           (!names_counts(name) &&
            (unit_in(name) > 0 || has_word(name, "time timestamp date datetime epoch unix ")));
}

static enum status refuse_header(const struct names *names, const char *fault, struct error *error)
{
    struct buffer list = {0};
    for (uint32_t i = 0; i < names_count(names); i++) {
        buffer_print(&list, "%s'%.*s'", i == 0 ? "" : ", ", BYTES_PRINT(names_get(names, i)));
    }
    error_set(error, STATUS_INVALID,
              "%s; a trace has the header second,requests or minute,requests or time,requests, "
              "and this has %s",
              fault, buffer_text(&list));
    buffer_release(&list);
    return STATUS_INVALID;
}

enum status columns_find(struct columns *columns, const struct event *row, struct error *error)
{
    size_t times = 0;
    size_t counts = 0;
    for (uint32_t i = 0; i < names_count(row->names); i++) {
        struct bytes name = names_get(row->names, i);
        if (holds_times(row, name)) {
            times++;
            buffer_append(&columns->time, name);
            columns->unit_s = is_date(event_find(row, name)) ? 0 : unit_in(name);
        } else if (names_counts(name) || names_count(row->names) == 2) {
            counts++;
            buffer_append(&columns->count, name);
            columns->per_s = unit_in(name);
        }
    }
    if (times != 1) {
        return refuse_header(
            row->names, times == 0 ? "no column has times" : "several columns have times", error);
    }
    if (counts != 1) {
        return refuse_header(row->names,
                             counts == 0 ? "no column has counts" : "several columns have counts",
                             error);
    }
    return STATUS_OK;
}

void columns_release(struct columns *columns)
{
    buffer_release(&columns->time);
    buffer_release(&columns->count);
}

/* Takes what fits the format, if anything does. */
static const char *take_part(const char *text, const char *format, struct tm *parts)
{
    struct tm tried = *parts;
    const char *rest = strptime(text, format, &tried);
    *parts = rest != NULL ? tried : *parts;
    return rest != NULL ? rest : text;
}

static bool parse_date(struct bytes cell, int64_t *time_s)
{
    char text[64];
    snprintf(text, sizeof text, "%.*s", BYTES_PRINT(cell));
    struct tm parts = {0};
    const char *rest = take_part(take_part(text, "%Y-%m-%d", &parts), "%Y/%m/%d", &parts);
    if (rest == text || strspn(text, "0123456789") != 4) {
        return false;
    }
    rest = take_part(take_part(rest + (*rest == 'T'), " %H:%M", &parts), ":%S", &parts);
    rest += *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
    rest = take_part(take_part(rest, " UTC", &parts), " %z", &parts);
    struct tm given = parts;
    *time_s = timegm(&parts) - given.tm_gmtoff;
    return *rest == '\0' && *time_s >= 0 && parts.tm_mon == given.tm_mon; /* No 30th of February. */
}

static double number_in(struct value value)
{
    return value.type == VALUE_INTEGER  ? (double)value.integer
           : value.type == VALUE_DOUBLE ? value.real
                                        : NAN;
}

static enum status refuse_cell(const struct buffer *column, struct value value, const char *wanted,
                               struct error *error)
{
    struct bytes name = buffer_bytes(column);
    if (value.type == VALUE_STRING) {
        return FAIL(error, STATUS_INVALID, "%.*s is '%.*s'; use %s", BYTES_PRINT(name),
                    BYTES_PRINT(utf8_cut(value.bytes, 60)), wanted);
    }
    if (value_is_number(&value)) {
        return FAIL(error, STATUS_INVALID, "%.*s is %.15g; use %s", BYTES_PRINT(name),
                    number_in(value), wanted);
    }
    return FAIL(error, STATUS_INVALID, "%.*s is %s; use %s", BYTES_PRINT(name),
                value.type == VALUE_NULL ? "empty" : "not a number", wanted);
}

static enum status read_time(const struct columns *columns, struct value value, int64_t *time_s,
                             struct error *error)
{
    double number = number_in(value);
    if (columns->unit_s > 0) {
        if (!(number >= 0 && number <= TIME_MAX && number == floor(number))) {
            return refuse_cell(&columns->time, value, "a whole number from 0", error);
        }
        *time_s = (int64_t)number * columns->unit_s;
        return STATUS_OK;
    }
    number /= number >= 1000 * UNIX_S_LEAST ? 1000 : 1;
    if (number >= UNIX_S_LEAST && number <= TIME_MAX) {
        *time_s = (int64_t)number;
    } else if (value.type != VALUE_STRING || !parse_date(value.bytes, time_s)) {
        return refuse_cell(&columns->time, value,
                           "a date such as 2024-03-31 14:05:00, or Unix time, or name the column "
                           "second or minute",
                           error);
    }
    return STATUS_OK;
}

enum status columns_read(const struct columns *columns, const struct event *row, int64_t *time_s,
                         double *count, struct error *error)
{
    struct value value = event_find(row, buffer_bytes(&columns->count));
    *count = number_in(value);
    if (value.type != VALUE_NULL && !(*count >= 0 && *count <= COUNT_MAX)) {
        return refuse_cell(&columns->count, value, "a number from 0 to 1e12", error);
    }
    return read_time(columns, event_find(row, buffer_bytes(&columns->time)), time_s, error);
}
