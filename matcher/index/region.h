/* The part of the space that a node of the tree serves, and how a record looks from inside it. */
#pragma once

#include "matcher/index/record.h"

/* Every event that reaches the node has a key in `bounds`. The root's region is NULL. */
struct region {
    const struct region *outer;
    const struct cut *cut; /* That made it from `outer`. */
    uint32_t dimension;
    struct interval bounds;
};

/* The intervals of a test that touch a region. */
struct clip {
    const struct test *test;
    uint32_t first;
    uint32_t count;
    struct interval bounds; /* The region's, on the test's dimension. */
    bool is_bounded;        /* Some cut above is on this dimension, so the key is not absent. */
};

/* Only this many of a record's tests guide the tree. The others are left to verification. */
enum {
    CLIPS_MAX = 32
};

/* The tests of a record that an event in the region can fail. */
struct clips {
    struct clip items[CLIPS_MAX];
    uint32_t count;
    bool is_complete; /* Whatever passes them matches the filter. */
};

/* The innermost region with bounds on the dimension, or NULL. */
static inline const struct region *region_on(const struct region *region, uint32_t dimension)
{
    while (region != NULL && region->dimension != dimension) {
        region = region->outer;
    }
    return region;
}

/* False if every event in the region passes the test, which must touch the region. */
static inline bool region_clip_test(const struct region *region, const struct test *test,
                                    struct clip *clip)
{
    region = region_on(region, test->dimension);
    if (region == NULL) {
        *clip = (struct clip){test, 0, test_count(test), INTERVAL_ALL, false};
        return true;
    }
    struct interval bounds = region->bounds;
    uint32_t first = 0;
    uint32_t end = 1;
    if (test->has_count) {
        first = test_seek(test, bounds.low);
        end = test_seek(test, bounds.high);
        end += end < test_count(test) && test_interval(test, end).low <= bounds.high;
    }
    *clip = (struct clip){test, first, end - first, bounds, true};
    if (clip->count != 1) {
        return true;
    }
    struct interval only = test_interval(test, first);
    return (only.low > bounds.low) | (only.high < bounds.high);
}

void region_clip_all(const struct region *region, const struct record *record, struct clips *clips);

/* False if the record's clips have none on the dimension. */
bool region_clip(const struct region *region, const struct record *record, uint32_t dimension,
                 struct clip *clip);

static inline bool clip_needs_key(const struct clip *clip)
{
    return clip->is_bounded || !clip->test->admits_absent;
}

static inline struct interval clip_interval(const struct clip *clip, uint32_t place)
{
    struct interval whole = test_interval(clip->test, clip->first + place);
    return (struct interval){MAX(whole.low, clip->bounds.low), MIN(whole.high, clip->bounds.high)};
}

/* From its first interval to its last. It must have one. */
static inline struct interval clip_hull(const struct clip *clip)
{
    return (struct interval){clip_interval(clip, 0).low, clip_interval(clip, clip->count - 1).high};
}
