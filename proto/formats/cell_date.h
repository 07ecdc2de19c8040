/* Recognises dates, only to tell whether they would compare in order as text. */
#pragma once

#include "proto/base/bytes.h"

enum date_kind {
    DATE_NONE,
    DATE_ORDERED,   /* Year first, with every field padded, as in ISO 8601. */
    DATE_UNORDERED, /* Such as 4/13/2023, 13.04.2023, 2023-4-13 or 13 April 2023. */
};

/* Ordered dates compare in order only among those of one style. */
struct date_style {
    uint8_t separator;
    uint8_t before_time; /* T or a space, or 0 if there is no time. */
    uint64_t zone;       /* A hash of what follows the time. */
};

/* `style` is set for DATE_ORDERED. */
enum date_kind cell_date_kind(struct bytes cell, struct date_style *style);

/* Whether `next` agrees with the dates that `known` sums up. It adds what `next` shows to `known`,
 * which starts zeroed. */
bool date_style_merge(struct date_style *known, const struct date_style *next);
