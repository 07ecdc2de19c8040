/* Turns a filter into conjunctions of intervals, and what is left over.
 *
 * The filter is true of an event exactly when the event's point is in the cover and each of the
 * leftover conditions is true. Time and memory are linear in the filter's size. */
#pragma once

#include "matcher/index/cover.h"
#include "matcher/index/space.h"
#include "proto/filter/filter.h"

struct normal_form {
    struct cover cover;
    bool overlaps;                       /* A point may be in more than one conjunction. */
    const struct expression **leftovers; /* Parts of the filter, which is borrowed. */
    size_t leftover_count;

    struct space *space;
    struct attribute **attributes; /* For each of the filter's paths. */
    size_t attribute_count;
    struct hold *holds;
    struct workshop workshop;
};

/* The form holds what it names in the space until it is released. */
void normalise(struct normal_form *form, struct space *space, const struct filter *filter);
void normal_form_release(struct normal_form *form);
