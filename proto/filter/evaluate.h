/* Plain evaluation of a filter: the definition of a match, which the index must equal. */
#pragma once

#include "proto/event/event.h"
#include "proto/filter/filter.h"

enum truth {
    TRUTH_FALSE,
    TRUTH_UNKNOWN,
    TRUTH_TRUE,
};

/* Gives the value of the filter's path number `attribute`, or null. */
struct attribute_source {
    struct value (*get)(const void *context, uint32_t attribute);
    const void *context;
};

/* Any expression's value. A condition's is boolean, and whatever is unknown is null. */
struct value expression_value(const struct expression *expression,
                              const struct attribute_source *source);

enum truth expression_truth(const struct expression *expression,
                            const struct attribute_source *source);

/* Whether the filter is true of the event. */
bool filter_matches(const struct filter *filter, const struct event *event);
