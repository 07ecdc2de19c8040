#include "matcher/index/planner.h"

enum {
    DEPTH_MAX = 16,
    RECORDS_MIN = 192,
    PROBES_MAX = 32,      /* Stand-ins for events. */
    INTERVALS_TRIED = 16, /* Of one clip. */
    COPIES_TRIED = 16,
    TAKEN_MIN = 3, /* Of the sample. */
    RECORDS_PER_CELL = 16,
    CELLS_MAX = 32,
    /* An event visits about half of these, so they are few, and are made only of large leaves. */
    THRESHOLD_CELLS = 8,
    THRESHOLD_RECORDS = 4096,
    DIMENSIONS_RECORDS = 1024,
};

/* A cut that leaves records behind gives an event one more leaf to visit, which costs about as much
 * as scanning this many entries. */
#define VISIT_ENTRIES 400.0
/* One that takes them all adds only a look-up. */
#define LEVEL_ENTRIES 150.0
/* What it costs, in entries scanned, to double a record that has one copy. It rises with the
 * square of the copies, because fewer events come to a deeper leaf. */
#define DOUBLING_ENTRIES 200.0
/* The share of its gain that a cut loses, beside others, for each copy that it adds. */
#define COPY_PENALTY 0.08
#define GAIN_MIN 0.02
/* What is gained by cutting on a value that all the filters share: some events will have another.
 */
#define STRANGER_SHARE 0.05
/* Cuts that send an event to several cells count for less than their gain. */
#define THRESHOLD_WEIGHT 0.25
#define DIMENSIONS_WEIGHT 0.3
/* A cell's width, in median intervals. An interval has one copy, and the inverse of this more. */
#define CELL_WIDTHS 1.0

struct plan {
    const struct sample *sample;
    size_t count;
    double copies; /* That a record here has, on average. */
    struct cut cut;
    bool pays;    /* If the best cut does not yet, the leaf waits rather than take a worse one. */
    double merit; /* Of the best cut so far. */
    bool is_thorough; /* It also weighs cuts that cannot pay. Most plans end without that. */
};

struct candidate {
    struct cut cut;
    size_t taken; /* Of the sample. */
    double extra; /* The copies added for each that is taken. */
};

/* One dimension's clips, each stood for by one of its intervals. */
struct survey {
    const struct group *group;
    struct interval intervals[SAMPLE_RECORDS_MAX];
    size_t count;
    double probes[PROBES_MAX];
    size_t probe_count;
};

static void survey_group(struct survey *survey, const struct group *group)
{
    survey->group = group;
    survey->count = 0;
    for (uint32_t i = 0; i < group->count; i++) {
        const struct clip *clip = &group->clips[i];
        if (clip_needs_key(clip)) {
            survey->intervals[survey->count++] = clip_interval(clip, i % clip->count);
        }
    }
    survey->probe_count = MIN(survey->count, PROBES_MAX);
    for (size_t i = 0; i < survey->probe_count; i++) {
        struct interval interval = survey->intervals[i * survey->count / survey->probe_count];
        struct interval bounds = group->clips[0].bounds;
        bool has_floor = interval.low > bounds.low;
        bool has_ceiling = interval.high < bounds.high;
        survey->probes[i] =
            has_floor && (!has_ceiling || i % 2 == 0) ? interval.low : interval.high;
    }
}

/* The share of the probes that would visit the clip. */
static double visited_share(const struct cut *cut, const struct clip *clip, const int64_t *cells,
                            size_t cell_count)
{
    uint32_t tried = cut->kind == CUT_NARROW ? MIN(clip->count, INTERVALS_TRIED) : 1;
    size_t visits = 0;
    for (uint32_t i = 0; i < tried; i++) {
        struct interval interval =
            cut->kind == CUT_NARROW ? clip_interval(clip, i) : clip_hull(clip);
        int64_t first = grid_cell(cut->grid, interval.low);
        int64_t last = grid_cell(cut->grid, interval.high);
        if (cut->kind == CUT_NARROW && isinf(interval.high - interval.low)) {
            return 1;
        }
        for (size_t j = 0; j < cell_count; j++) {
            visits += (first <= cells[j]) & (cells[j] <= last);
        }
    }
    return MIN((double)visits / (double)cell_count, 1);
}

static double merit_of(const struct candidate *candidate, double gain)
{
    return gain * (1 - COPY_PENALTY * candidate->extra);
}

/* `gain` is the share of all the records that the cut keeps from an event. */
static bool pays(const struct plan *plan, const struct candidate *candidate, double gain)
{
    double cost = DOUBLING_ENTRIES * candidate->extra * plan->copies * plan->copies +
                  (candidate->taken < plan->sample->count ? VISIT_ENTRIES : LEVEL_ENTRIES);
    return gain * (double)plan->count > cost;
}

static void propose(struct plan *plan, const struct candidate *candidate, double gain)
{
    if (merit_of(candidate, gain) > plan->merit) {
        plan->merit = merit_of(candidate, gain);
        plan->cut = candidate->cut;
        plan->pays = pays(plan, candidate, gain);
    }
}

/* The gain for each sampled record that the cut keeps from every event. */
static double gain_each(const struct plan *plan, const struct cut *cut)
{
    return (cut->kind == CUT_NARROW ? 1 : THRESHOLD_WEIGHT) / (double)plan->sample->count;
}

static double gain_of(const struct plan *plan, const struct survey *survey, const struct cut *cut,
                      const bool *takes)
{
    int64_t cells[PROBES_MAX];
    for (size_t i = 0; i < survey->probe_count; i++) {
        cells[i] = grid_cell(cut->grid, survey->probes[i]);
    }
    double strangers = grid_is_exact(cut->grid) ? STRANGER_SHARE : 0;
    double gain = 0;
    for (uint32_t i = 0; i < survey->group->count; i++) {
        if (takes[i]) {
            gain += 1 - (1 - strangers) * visited_share(cut, &survey->group->clips[i], cells,
                                                        survey->probe_count);
        }
    }
    return gain * gain_each(plan, cut);
}

static void consider(struct plan *plan, const struct survey *survey, struct cut cut)
{
    struct candidate candidate = {cut, 0, 0};
    bool takes[SAMPLE_RECORDS_MAX];
    size_t extra_copies = 0;
    for (uint32_t i = 0; i < survey->group->count; i++) {
        const struct clip *clip = &survey->group->clips[i];
        size_t copies = cut_copies(&cut, clip);
        extra_copies += copies - MIN(copies, clip->count);
        candidate.taken += takes[i] = copies > 0;
    }
    candidate.extra = (double)extra_copies / (double)MAX(candidate.taken, 1);
    double gain_max = (double)candidate.taken * gain_each(plan, &cut);
    if (merit_of(&candidate, gain_max) > plan->merit &&
        (plan->is_thorough || pays(plan, &candidate, gain_max))) {
        propose(plan, &candidate, gain_of(plan, survey, &cut, takes));
    }
}

/* The item that would be at `place` if they were sorted. It overwrites them. */
static double select_nth(double *items, size_t count, size_t place)
{
    for (;;) {
        double pivot = items[count / 2];
        size_t below = 0;
        size_t equal = 0;
        for (size_t i = 0; i < count; i++) {
            below += items[i] < pivot;
            equal += items[i] == pivot;
        }
        if (place >= below && place < below + equal) {
            return pivot;
        }
        bool is_lower = place < below;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            items[kept] = items[i];
            kept += is_lower ? items[i] < pivot : items[i] > pivot;
        }
        place -= is_lower ? 0 : below + equal;
        count = kept;
    }
}

/* How far apart the probes lie, less a few at either end. */
static double spread_of(const struct survey *survey, enum scale scale)
{
    double probes[PROBES_MAX] = {0};
    size_t count = 0;
    for (size_t i = 0; i < survey->probe_count; i++) {
        probes[count] = key_measure(survey->probes[i], scale);
        count += isfinite(survey->probes[i]) != 0;
    }
    double copies[PROBES_MAX];
    memcpy(copies, probes, sizeof probes);
    return count == 0 ? 0
                      : select_nth(copies, count, count - 1 - count / 16) -
                            select_nth(probes, count, count / 16);
}

/* Of the bounded intervals that are not points, or 0. */
static double median_width(const struct survey *survey, enum scale scale)
{
    double widths[SAMPLE_RECORDS_MAX] = {0};
    size_t count = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct interval interval = survey->intervals[i];
        widths[count] = key_measure(interval.high, scale) - key_measure(interval.low, scale);
        count += isfinite(interval.high - interval.low) && interval.low < interval.high;
    }
    return count == 0 ? 0 : select_nth(widths, count, count / 2);
}

static void consider_scale(struct plan *plan, const struct survey *survey, enum scale scale)
{
    uint32_t dimension = survey->group->dimension;
    double spread = spread_of(survey, scale);
    double width = median_width(survey, scale);
    if (width > 0) {
        size_t cell_count = MIN(plan->count / RECORDS_PER_CELL, CELLS_MAX);
        width = MAX(CELL_WIDTHS * width, spread / (double)cell_count);
        consider(plan, survey, (struct cut){CUT_NARROW, dimension, grid_of_width(scale, width)});
    }
    if (spread > 0 && plan->count >= THRESHOLD_RECORDS) {
        struct grid grid = grid_of_width(scale, spread / THRESHOLD_CELLS);
        consider(plan, survey, (struct cut){CUT_FLOORS, dimension, grid});
        consider(plan, survey, (struct cut){CUT_CEILINGS, dimension, grid});
    }
}

/* It pays where the records are spread over many dimensions. */
static void consider_dimensions(struct plan *plan, const struct region *region)
{
    const struct sample *sample = plan->sample;
    struct cut cut = {.kind = CUT_DIMENSIONS};
    int64_t cells[SAMPLE_RECORDS_MAX];
    size_t taken = 0;
    size_t pairs_apart = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct placement placement;
        if (cut_place(&cut, region, sample->records[i], &placement)) {
            for (size_t j = 0; j < taken; j++) {
                pairs_apart += cells[j] != placement.cell;
            }
            cells[taken++] = placement.cell;
        }
    }
    double apart = taken < 2 ? 0 : 2 * (double)pairs_apart / (double)(taken * (taken - 1));
    double gain = DIMENSIONS_WEIGHT * apart * (double)taken / (double)sample->count;
    if (apart > 0.9) {
        propose(plan, &(struct candidate){cut, taken, 0}, gain);
    }
}

static void consider_all(struct plan *plan, const struct region *region)
{
    for (size_t i = 0; i < plan->sample->groups.count; i++) {
        const struct group *group = &plan->sample->groups.items[i];
        double share = group->count / (double)plan->sample->count;
        if (share <= plan->merit ||
            !(plan->is_thorough || pays(plan, &(struct candidate){.taken = group->count}, share))) {
            break;
        }
        struct survey survey;
        survey_group(&survey, group);
        if (survey.count > 0) {
            consider(plan, &survey, (struct cut){CUT_NARROW, group->dimension, GRID_EXACT});
            consider_scale(plan, &survey, SCALE_LINEAR);
            consider_scale(plan, &survey, SCALE_LOG);
        }
    }
    if (plan->count >= DIMENSIONS_RECORDS && !plan->is_thorough) {
        consider_dimensions(plan, region);
    }
}

/* It may take too few, when the records have used up their copies. */
static bool takes_enough(const struct sample *sample, const struct region *region,
                         const struct cut *cut)
{
    size_t taken = 0;
    for (size_t i = 0; i < sample->count && taken < TAKEN_MIN; i++) {
        struct placement placement;
        taken += cut_place(cut, region, sample->records[i], &placement);
    }
    return taken == TAKEN_MIN;
}

bool plan_cut(const struct sample *sample, const struct region *region, size_t count,
              struct cut *cut)
{
    int depth = 0;
    for (const struct region *outer = region; outer != NULL; outer = outer->outer) {
        depth++;
    }
    if (count < RECORDS_MIN || depth == DEPTH_MAX) {
        return false;
    }
    struct plan plan = {sample, count, .merit = GAIN_MIN};
    for (size_t i = 0; i < COPIES_TRIED; i++) {
        const struct record *record = sample->records[i * sample->count / COPIES_TRIED];
        plan.copies += (double)MIN(cut_copies_above(region, record), COPIES_TRIED) / COPIES_TRIED;
    }
    consider_all(&plan, region);
    if (plan.pays) {
        plan.is_thorough = true;
        consider_all(&plan, region);
    }
    *cut = plan.cut;
    return plan.pays && takes_enough(sample, region, cut);
}
