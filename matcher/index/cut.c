#include "matcher/index/cut.h"

enum {
    SPAN_MAX = 4, /* Cells that one interval may touch. */
    /* The copies that a record may have in the whole tree. It earns one more for each key that it
     * stores, so that a long list of values can have a cell for each. */
    COPIES_ALLOWED = 8,
    /* Past this many intervals, each is counted as one copy without looking at it. */
    COUNTED_MAX = 8,
};

/* How many cells it touches, or 0 if that is too many. */
static size_t span_of(struct grid grid, struct interval interval)
{
    uint64_t more =
        (uint64_t)grid_cell(grid, interval.high) - (uint64_t)grid_cell(grid, interval.low);
    return more < SPAN_MAX ? more + 1 : 0;
}

static size_t count_spans(struct grid grid, const struct clip *clip)
{
    size_t total = 0;
    for (uint32_t i = 0; i < clip->count; i++) {
        size_t span = span_of(grid, clip_interval(clip, i));
        if (span == 0) {
            return 0;
        }
        total += span;
    }
    return total;
}

size_t cut_copies(const struct cut *cut, const struct clip *clip)
{
    if (!clip_needs_key(clip)) {
        return 0;
    }
    if (cut->kind == CUT_NARROW) {
        return clip->count > COUNTED_MAX ? clip->count : count_spans(cut->grid, clip);
    }
    struct interval hull = clip_hull(clip);
    bool has_floor = hull.low > clip->bounds.low;
    bool has_ceiling = hull.high < clip->bounds.high;
    return has_floor != has_ceiling && has_floor == (cut->kind == CUT_FLOORS);
}

size_t cut_copies_above(const struct region *region, const struct record *record)
{
    size_t copies = 1;
    for (; region != NULL; region = region->outer) {
        struct clip clip;
        if (region->cut->kind == CUT_NARROW &&
            region_clip(region->outer, record, region->dimension, &clip)) {
            copies *= cut_copies(region->cut, &clip);
        }
    }
    return copies;
}

static bool place_by_dimension(const struct region *region, const struct record *record,
                               struct placement *placement)
{
    struct clips clips;
    region_clip_all(region, record, &clips);
    for (uint32_t i = 0; i < clips.count; i++) {
        if (!clips.items[i].is_bounded && clip_needs_key(&clips.items[i])) {
            placement->cell = clips.items[i].test->dimension;
            placement->end = placement->cell + 1;
            return true;
        }
    }
    return false;
}

/* Whether the record stays within its budget if each copy of it becomes so many. */
static bool may_copy(const struct region *region, const struct record *record, size_t copies)
{
    size_t copies_max = COPIES_ALLOWED + record->test_units;
    return copies <= 1 || copies * cut_copies_above(region, record) <= copies_max;
}

static void place_between(struct placement *placement, struct interval interval)
{
    placement->cell = grid_cell(placement->cut->grid, interval.low);
    placement->end = grid_cell(placement->cut->grid, interval.high) + 1;
    placement->interval = placement->clip.count;
}

bool cut_place(const struct cut *cut, const struct region *region, const struct record *record,
               struct placement *placement)
{
    *placement = (struct placement){.cut = cut, .cell = INT64_MIN, .end = INT64_MIN};
    if (cut->kind == CUT_DIMENSIONS) {
        return place_by_dimension(region, record, placement);
    }
    const struct clip *clip = &placement->clip;
    if (!region_clip(region, record, cut->dimension, &placement->clip) || !clip_needs_key(clip)) {
        return false;
    }
    if (cut->kind != CUT_NARROW) {
        struct interval hull = clip_hull(clip);
        double key = cut->kind == CUT_FLOORS ? hull.low : hull.high;
        place_between(placement, (struct interval){key, key});
        return cut_copies(cut, clip) == 1;
    }
    if (clip->count == 1) {
        place_between(placement, clip_interval(clip, 0));
        uint64_t span = (uint64_t)placement->end - (uint64_t)placement->cell;
        return span <= SPAN_MAX && may_copy(region, record, span);
    }
    size_t copies = cut_copies(cut, clip);
    return copies > 0 && may_copy(region, record, copies) &&
           (clip->count <= COUNTED_MAX || count_spans(cut->grid, clip) > 0);
}

bool placement_next(struct placement *placement, int64_t *cell)
{
    while (placement->cell >= placement->end) {
        if (placement->interval == placement->clip.count) {
            return false;
        }
        struct interval interval = clip_interval(&placement->clip, placement->interval++);
        int64_t first = grid_cell(placement->cut->grid, interval.low);
        placement->cell = MAX(first, placement->end);
        placement->end = grid_cell(placement->cut->grid, interval.high) + 1;
    }
    *cell = placement->cell++;
    return true;
}

struct region cut_region(const struct cut *cut, const struct region *outer, int64_t cell)
{
    if (cut->kind == CUT_DIMENSIONS) {
        return (struct region){outer, cut, (uint32_t)cell, INTERVAL_ALL};
    }
    const struct region *around = region_on(outer, cut->dimension);
    struct interval bounds = around == NULL ? INTERVAL_ALL : around->bounds;
    struct interval own = grid_bounds(cut->grid, cell);
    if (cut->kind != CUT_CEILINGS) {
        bounds.low = MAX(bounds.low, own.low);
    }
    if (cut->kind != CUT_FLOORS) {
        bounds.high = MIN(bounds.high, own.high);
    }
    return (struct region){outer, cut, cut->dimension, bounds};
}
