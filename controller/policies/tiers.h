/* The sizes that a policy may choose from. */
#pragma once

#include "controller/policy.h"

/* Ascending, and never empty. */
struct tiers {
    uint32_t sizes[NODES_MAX];
    size_t count;
};

/* The text is such as "4,6,8", or empty for every size. */
MUST_USE enum status tiers_check(const char *text, struct error *error);

/* From checked text. A tier beyond the layer's limits is moved to the limit. */
struct tiers tiers_within(const char *text, const struct situation *situation);

/* Of two that are equally near, the smaller. */
uint32_t tiers_nearest(const struct tiers *tiers, double nodes);

/* The next tier above or below `size`, or the last in that direction. */
uint32_t tiers_above(const struct tiers *tiers, uint32_t size);
uint32_t tiers_below(const struct tiers *tiers, uint32_t size);
