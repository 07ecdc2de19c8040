#include "matcher/index/region.h"

const struct region *region_on(const struct region *region, uint32_t dimension)
{
    while (region != NULL && region->dimension != dimension) {
        region = region->outer;
    }
    return region;
}

/* False if every event in the region passes the test. */
static bool clip_test(const struct region *region, const struct test *test, struct clip *clip)
{
    region = region_on(region, test->dimension);
    if (region == NULL) {
        *clip = (struct clip){test, 0, test->count, INTERVAL_ALL, false};
        return true;
    }
    struct interval bounds = region->bounds;
    uint32_t first = test_seek(test, bounds.low);
    uint32_t end = test_seek(test, bounds.high);
    end += end < test->count && test_interval(test, end).low <= bounds.high;
    *clip = (struct clip){test, first, end - first, bounds, true};
    return clip->count != 1 || test_interval(test, first).low > bounds.low ||
           test_interval(test, first).high < bounds.high;
}

void region_clip_all(const struct region *region, const struct record *record, struct clips *clips)
{
    const struct test *test = record_tests(record);
    const struct test *end = record_tests_end(record);
    clips->count = 0;
    for (int i = 0; i < CLIPS_MAX && test < end; i++, test = test_next(test)) {
        clips->count += clip_test(region, test, &clips->items[clips->count]);
    }
    clips->is_complete = test == end && !record->has_residual;
}

bool region_clip(const struct region *region, const struct record *record, uint32_t dimension,
                 struct clip *clip)
{
    const struct test *test = record_tests(record);
    const struct test *end = record_tests_end(record);
    for (int i = 0; i < CLIPS_MAX && test < end; i++, test = test_next(test)) {
        if (test->dimension == dimension) {
            return clip_test(region, test, clip);
        }
    }
    return false;
}
