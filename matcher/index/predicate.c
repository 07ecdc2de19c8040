#include "matcher/index/predicate.h"

#include <stdlib.h>

struct predicate predicate_intersect(struct workshop *workshop, const struct predicate *left,
                                     const struct predicate *right)
{
    struct interval *intervals =
        workshop_allocate(workshop, ((size_t)left->count + right->count) * sizeof *intervals);
    uint32_t count = 0;
    for (uint32_t i = 0, j = 0; i < left->count && j < right->count;) {
        struct interval one = left->intervals[i];
        struct interval other = right->intervals[j];
        intervals[count] = (struct interval){MAX(one.low, other.low), MIN(one.high, other.high)};
        count += intervals[count].low <= intervals[count].high;
        i += one.high <= other.high;
        j += other.high <= one.high;
    }
    return (struct predicate){left->dimension, count, left->is_whole,
                              left->admits_absent && right->admits_absent, intervals};
}

static int compare_lows(const void *left_interval, const void *right_interval)
{
    const struct interval *left = left_interval;
    const struct interval *right = right_interval;
    return (left->low > right->low) - (left->low < right->low);
}

/* Neighbours that only touch stay apart, so that a list of values stays a list of points. */
struct predicate predicate_unite(struct workshop *workshop, const struct predicate *predicates,
                                 size_t count)
{
    struct predicate united = predicates[0];
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += predicates[i].count;
        united.admits_absent |= predicates[i].admits_absent;
    }
    struct interval *intervals = workshop_allocate(workshop, total * sizeof *intervals);
    for (size_t i = 0, at = 0; i < count; at += predicates[i++].count) {
        memcpy(intervals + at, predicates[i].intervals, predicates[i].count * sizeof *intervals);
    }
    qsort(intervals, total, sizeof *intervals, compare_lows);
    united.intervals = intervals;
    united.count = 0;
    for (size_t i = 0; i < total; i++) {
        if (united.count > 0 && intervals[i].low <= intervals[united.count - 1].high) {
            struct interval *last = &intervals[united.count - 1];
            last->high = MAX(last->high, intervals[i].high);
        } else {
            intervals[united.count++] = intervals[i];
        }
    }
    return united;
}

struct predicate predicate_complement(struct workshop *workshop, const struct predicate *predicate)
{
    struct interval *gaps = workshop_allocate(workshop, (predicate->count + 1) * sizeof *gaps);
    bool whole = predicate->is_whole;
    struct predicate complement = {predicate->dimension, 0, whole, !predicate->admits_absent, gaps};
    double low = -INFINITY;
    for (uint32_t i = 0; i < predicate->count; i++) {
        struct interval taken = predicate->intervals[i];
        if (low < taken.low) {
            gaps[complement.count++] = (struct interval){low, key_beside(taken.low, -1, whole)};
        }
        if (taken.high == INFINITY) {
            return complement;
        }
        low = key_beside(taken.high, 1, whole);
    }
    gaps[complement.count++] = (struct interval){low, INFINITY};
    return complement;
}
