/* Where in a box can a filter be true? Every answer includes all that can really happen, and may
 * include more. */
#pragma once

#include "proto/cubes/axes.h"
#include "proto/filter/filter.h"

/* Both ends are in it. */
struct key_range {
    uint64_t low;
    uint64_t high;
};

static inline bool key_range_is_empty(struct key_range range)
{
    return range.low > range.high;
}

/* A zeroed struct is all of space. */
struct box {
    unsigned bounded; /* A bit for each axis whose range counts. */
    struct key_range ranges[AXES_MAX];
};

static inline struct key_range box_range(const struct box *box, uint32_t axis)
{
    return box->bounded >> axis & 1 ? box->ranges[axis] : (struct key_range){0, UINT64_MAX};
}

/* The keys, on the axis `along`, of the events in the box that the filter can match. With AXIS_NONE
 * it says only whether there are any, by being empty or not. */
struct key_range reach_of(const struct filter *filter, const struct axes *axes,
                          const struct box *box, uint32_t along);
