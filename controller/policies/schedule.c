#include "controller/policies/schedule.h"

#include <math.h>
#include <strings.h>

#include "controller/policies/text.h"
#include "proto/base/must.h"

enum {
    DAY_MINUTES = 24 * 60,
    WEEK_DAYS = 7,
    WEEK_MINUTES = WEEK_DAYS * DAY_MINUTES,
    FIRST_DAY_OF_1970 = 3 /* A Thursday. */
};

struct slot {
    uint32_t first_day; /* Monday is 0. */
    uint32_t last_day;
    uint32_t from_minute;
    uint32_t to_minute;
    struct size_range sizes;
};

static bool parse_day(struct bytes text, uint32_t *day)
{
    static const char *const names[WEEK_DAYS] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
    for (*day = 0; *day < WEEK_DAYS && text.size == 3; ++*day) {
        if (strncasecmp(names[*day], (const char *)text.data, text.size) == 0) {
            return true;
        }
    }
    return false;
}

static bool parse_time(struct bytes text, uint32_t *minute)
{
    struct bytes hour_text;
    uint32_t hour;
    if (!text_take(&text, ':', &hour_text) || !text_to_count(hour_text, 24, &hour) ||
        text.size != 2 || !text_to_count(text, 59, minute)) {
        return false;
    }
    *minute += 60 * hour;
    return *minute <= DAY_MINUTES;
}

static bool parse_days(struct bytes text, struct slot *slot)
{
    struct bytes first;
    bool is_range = text_take(&text, '-', &first);
    return parse_day(first, &slot->first_day) &&
           parse_day(is_range ? text : first, &slot->last_day);
}

static bool parse_times(struct bytes text, struct slot *slot)
{
    struct bytes from;
    return text_take(&text, '-', &from) && parse_time(from, &slot->from_minute) &&
           parse_time(text, &slot->to_minute) && slot->from_minute < DAY_MINUTES &&
           slot->from_minute != slot->to_minute;
}

static bool parse_sizes(struct bytes text, struct size_range *sizes)
{
    struct bytes least;
    bool is_range = text_take(&text, '-', &least);
    return text_to_count(least, NODES_MAX, &sizes->least) &&
           (!is_range || text_to_count(text, NODES_MAX, &sizes->most)) &&
           MAX(sizes->least, 1) <= sizes->most;
}

static bool parse_slot(struct bytes text, bool has_sizes, struct slot *slot)
{
    *slot = (struct slot){.last_day = WEEK_DAYS - 1, .sizes.most = NODES_MAX};
    struct bytes part;
    bool has_more = text_take(&text, '/', &part);
    if (parse_days(part, slot)) {
        has_more = text_take(&text, '/', &part);
    } else {
        slot->first_day = 0;
        slot->last_day = WEEK_DAYS - 1;
    }
    return parse_times(part, slot) && has_more == has_sizes &&
           (!has_sizes || parse_sizes(text, &slot->sizes));
}

enum status schedule_check(const char *name, const char *text, bool has_sizes, struct error *error)
{
    struct bytes rest = bytes_from_text(text);
    for (bool has_more = rest.size > 0; has_more;) {
        struct bytes part;
        struct slot slot;
        has_more = text_take(&rest, ',', &part);
        if (!parse_slot(part, has_sizes, &slot)) {
            return FAIL(error, STATUS_INVALID,
                        "%s has '%.*s', which is not a slot; use a list such as %s", name,
                        BYTES_PRINT(part),
                        has_sizes ? "mon-fri/09:00-17:00/20,22:00-06:00/1-2"
                                  : "mon-fri/08:00-20:00,sat/10:00-14:00");
        }
    }
    return STATUS_OK;
}

static uint32_t days_between(uint32_t from, uint32_t to)
{
    return (to + WEEK_DAYS - from) % WEEK_DAYS;
}

static bool covers(const struct slot *slot, double local_s)
{
    double minutes = floor(local_s / 60) + FIRST_DAY_OF_1970 * DAY_MINUTES - slot->from_minute;
    uint32_t since = (uint32_t)(minutes - floor(minutes / WEEK_MINUTES) * WEEK_MINUTES);
    uint32_t length = slot->to_minute - slot->from_minute +
                      (slot->to_minute < slot->from_minute ? DAY_MINUTES : 0);
    return since % DAY_MINUTES < length && days_between(slot->first_day, since / DAY_MINUTES) <=
                                               days_between(slot->first_day, slot->last_day);
}

static bool find(const char *text, bool has_sizes, double local_s, struct slot *slot)
{
    for (struct bytes rest = bytes_from_text(text); rest.size > 0;) {
        struct bytes part;
        text_take(&rest, ',', &part);
        MUST(parse_slot(part, has_sizes, slot));
        if (covers(slot, local_s)) {
            return true;
        }
    }
    return false;
}

bool schedule_covers(const char *text, double local_s)
{
    struct slot slot;
    return find(text, false, local_s, &slot);
}

struct size_range schedule_sizes(const char *text, double local_s)
{
    struct slot slot;
    return find(text, true, local_s, &slot) ? slot.sizes : (struct size_range){0, NODES_MAX};
}
