/* The tests of some of a node's records, by dimension: what cuts and columns are chosen from. */
#pragma once

#include "matcher/index/region.h"
#include "proto/base/random.h"

enum {
    SAMPLE_RECORDS_MAX = 128
};

/* The sampled clips on one dimension. */
struct group {
    const struct clip *clips;
    uint32_t count;
    uint32_t dimension;
};

/* A zeroed struct is ready. */
struct sample {
    const struct record *records[SAMPLE_RECORDS_MAX];
    size_t count;
    ARRAY(struct group) groups; /* The largest first. */

    struct random random;
    ARRAY(struct clip) clips;
    ARRAY(uint32_t) group_of; /* By dimension. Stale where that group is of another. */
};

void sample_release(struct sample *sample);
size_t sample_bytes(const struct sample *sample);

void sample_take(struct sample *sample, const struct region *region, struct record *const *records,
                 size_t count);
