#include "bench/peers/cell.h"

#include <stdio.h>

const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

struct cell short_number(double value)
{
    const char *unit = value >= 999500 ? "M" : value >= 9999.5 ? "k" : "";
    value /= unit[0] == 'M' ? 1e6 : unit[0] == 'k' ? 1e3 : 1;
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%.*f%s",
             value >= 99.95   ? 0
             : value >= 9.995 ? 1
             : value >= 0.1   ? 2
                              : 3,
             value, unit);
    return cell;
}

struct cell span_of(const json_t *range)
{
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "(%.24s to %.24s)",
             short_number(number_at(range, "low")).text,
             short_number(number_at(range, "high")).text);
    return cell;
}
