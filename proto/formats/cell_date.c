#include "proto/formats/cell_date.h"

#include "proto/base/hash.h"
#include "proto/base/status.h"
#include "proto/formats/text.h"

enum {
    DATE_BYTES_MAX = 48,
    YEAR_DIGITS = 4,
    MONTHS = 12,
    DAYS_MAX = 31
};

static bool is_field_up_to(struct bytes digits, int highest)
{
    if (digits.size == 0 || digits.size > 2) {
        return false;
    }
    int tens = digits.size == 2 ? digits.data[0] - '0' : 0;
    int value = 10 * tens + digits.data[digits.size - 1] - '0';
    return value >= 1 && value <= highest;
}

/* `rest` follows a date that is year first and padded. */
static enum date_kind kind_with_time(struct bytes rest, struct date_style *style)
{
    if (rest.size == 0) {
        return DATE_ORDERED;
    }
    style->before_time = rest.data[0];
    rest = bytes_after(rest, 1);
    size_t hour_digits = text_take_digits(&rest).size;
    if (hour_digits == 0) {
        return DATE_NONE;
    }
    while (text_take(&rest, ":") || text_take(&rest, ".") || text_take(&rest, ",")) {
        text_take_digits(&rest);
    }
    rest = text_trim(rest);
    style->zone = hash_bytes(rest, 0);
    return hour_digits == 1 || text_equals_any_case(rest, "am") || text_equals_any_case(rest, "pm")
               ? DATE_UNORDERED
               : DATE_ORDERED;
}

static enum date_kind numeric_kind(struct bytes rest, struct date_style *style)
{
    struct bytes first = text_take_digits(&rest);
    uint8_t mark = rest.size > 0 ? rest.data[0] : 0;
    const char separator[] = {(char)mark, '\0'};
    if ((mark != '-' && mark != '/' && mark != '.') || !text_take(&rest, separator)) {
        return DATE_NONE;
    }
    struct bytes second = text_take_digits(&rest);
    struct bytes third = text_take(&rest, separator) ? text_take_digits(&rest) : bytes_of("", 0);
    if (rest.size > 0 && rest.data[0] != ' ' && rest.data[0] != 'T' && rest.data[0] != ',') {
        return DATE_NONE;
    }
    bool is_padded = second.size == 2 && third.size == 2;
    if (first.size == YEAR_DIGITS && is_field_up_to(second, MONTHS) &&
        is_field_up_to(third, DAYS_MAX)) {
        *style = (struct date_style){.separator = mark};
        return is_padded ? kind_with_time(rest, style) : DATE_UNORDERED;
    }
    /* 1.2.10 is a version. */
    bool has_year = third.size == YEAR_DIGITS ||
                    (third.size == 2 && (mark != '.' || (is_padded && first.size == 2)));
    bool has_day_and_month = (is_field_up_to(first, MONTHS) && is_field_up_to(second, DAYS_MAX)) ||
                             (is_field_up_to(first, DAYS_MAX) && is_field_up_to(second, MONTHS));
    return has_year && has_day_and_month ? DATE_UNORDERED : DATE_NONE;
}

static bool is_month(struct bytes word)
{
    static const char *const months[] = {
        "january", "february", "march",    "april", "june", "july", "august", "september",
        "october", "november", "december", "jan",   "feb",  "mar",  "apr",    "may",
        "jun",     "jul",      "aug",      "sep",   "sept", "oct",  "nov",    "dec"};
    for (size_t i = 0; i < COUNT_OF(months); i++) {
        if (text_equals_any_case(word, months[i])) {
            return true;
        }
    }
    return false;
}

/* A month and some digits, with no longer word than a weekday or a zone. */
static bool is_date_in_words(struct bytes rest)
{
    enum {
        ZONE_LETTERS_MAX = 4,
        DIGITS_MIN = 2
    };
    size_t digits = 0;
    bool has_month = false;
    while (rest.size > 0) {
        struct bytes word = bytes_of(rest.data, 0);
        while (word.size < rest.size && text_is_letter(rest.data[word.size])) {
            word.size++;
        }
        digits += text_is_digit(rest.data[0]);
        rest = bytes_after(rest, MAX(word.size, 1));
        if (word.size > 0 && is_month(word)) {
            has_month = true;
        } else if (word.size > ZONE_LETTERS_MAX && !text_take_last(&word, "day")) {
            return false;
        }
    }
    return has_month && digits >= DIGITS_MIN;
}

enum date_kind cell_date_kind(struct bytes cell, struct date_style *style)
{
    if (cell.size > DATE_BYTES_MAX) {
        return DATE_NONE;
    }
    enum date_kind kind = numeric_kind(cell, style);
    return kind == DATE_NONE && is_date_in_words(cell) ? DATE_UNORDERED : kind;
}

bool date_style_merge(struct date_style *known, const struct date_style *next)
{
    bool both_have_times = known->before_time != 0 && next->before_time != 0;
    bool agrees = (known->separator == 0 || known->separator == next->separator) &&
                  (!both_have_times ||
                   (known->before_time == next->before_time && known->zone == next->zone));
    if (known->before_time == 0) {
        *known = *next;
    }
    return agrees;
}
