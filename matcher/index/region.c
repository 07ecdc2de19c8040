#include "matcher/index/region.h"

void region_clip_all(const struct region *region, const struct record *record, struct clips *clips)
{
    const struct test *test = record_tests(record);
    const struct test *end = record_tests_end(record);
    clips->count = 0;
    for (int i = 0; i < CLIPS_MAX && test < end; i++, test = test_next(test)) {
        clips->count += region_clip_test(region, test, &clips->items[clips->count]);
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
            return region_clip_test(region, test, clip);
        }
    }
    return false;
}
