/* Evaluation with no event: which results can a condition have?
 *
 * The constants that an attribute is compared with cut its values into regions, within which those
 * comparisons all come out alike. For x > 3 AND x <= 7:
 *
 *     null | FALSE | TRUE | below 3 | 3 | between | 7 | above 7 | text | list, object or NaN
 *
 * A *stand-in* is one value that speaks for its region. An attribute either has one assigned, or
 * may be anything. Every estimate includes all that can really happen, and may include more. */
#pragma once

#include "proto/filter/filter.h"

enum {
    CAN_BE_FALSE = 1 << 0,
    CAN_BE_TRUE = 1 << 1,
    CAN_BE_EITHER = CAN_BE_FALSE | CAN_BE_TRUE
};

struct stand_in {
    struct value value;
    const struct stand_in *next;
};

struct unknown {
    const struct stand_in *stand_ins; /* At least one for each region. NULL if it is not used. */
    const struct value *assigned;
};

struct estimator {
    struct unknown *attributes; /* By number in the filter's paths. */
    struct arena arena;
    size_t steps; /* Of work done. */
    bool is_out_of_memory;
};

/* Adds the stand-ins that `expression` calls for. It comes before any assignment, and covers all
 * that is then estimated. */
void estimator_prepare(struct estimator *estimator, const struct expression *expression);

/* A set of CAN_BE_ bits. Empty means that it is always unknown. */
unsigned estimate_condition(struct estimator *estimator, const struct expression *condition);
