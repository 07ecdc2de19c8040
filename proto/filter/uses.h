/* What one filter needs of each attribute that it names. */
#pragma once

#include "proto/filter/filter.h"

struct use {
    bool is_required; /* False if it is only tested with IS NULL. */
    unsigned kinds;   /* Those it is compared with, of which any will do. None is no demand. */
    unsigned element_kinds; /* Those that are looked for in it, as a list. */
    bool may_be_text;       /* These two are as in suggestion.h. */
    struct bytes compound;
};

/* Fills one use for each of the filter's paths. They borrow from the filter. */
void filter_find_uses(const struct filter *filter, struct use *uses);
