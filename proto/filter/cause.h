/* Says why one clause of a filter has the truth that it has for one event. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/filter/evaluate.h"

struct inquiry {
    const struct filter *filter;
    const struct event *event;
    struct attribute_source source; /* The event's values. */
    struct buffer *out;
};

/* Appends a colon and the values that decided the clause, or what makes it unknown. Appends nothing
 * where the clause speaks for itself. `clause` is not a NOT, an AND or an OR. */
void cause_write(const struct inquiry *inquiry, const struct expression *clause, enum truth truth);
