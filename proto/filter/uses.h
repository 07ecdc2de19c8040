/* What one filter needs of each attribute that it names. */
#pragma once

#include "proto/filter/filter.h"

struct use {
    bool is_required; /* False if it is only tested with IS NULL. */
    unsigned kinds;   /* Those it is compared with, of which any will do. None is no demand. */
    unsigned element_kinds; /* Those that are looked for in it, as a list. */
    struct bytes compound;  /* As in suggestion.h. */
    struct bytes partner; /* The path that it is compared with, as `us` is with net in net = us. */
};

/* Fills one use for each of the filter's paths. They borrow from the filter. */
void filter_find_uses(const struct filter *filter, struct use *uses);
