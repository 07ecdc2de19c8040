/* Set operations on the predicates of one dimension. Results are made in the workshop. */
#pragma once

#include "matcher/index/cover.h"

static inline bool predicate_is_empty(const struct predicate *predicate)
{
    return predicate->count == 0 && !predicate->admits_absent;
}

struct predicate predicate_intersect(struct workshop *workshop, const struct predicate *left,
                                     const struct predicate *right);

struct predicate predicate_unite(struct workshop *workshop, const struct predicate *predicates,
                                 size_t count);

struct predicate predicate_complement(struct workshop *workshop, const struct predicate *predicate);
