#include "matcher/index/column.h"

enum {
    /* A longer list is judged as if it were one interval: it would fill most rows anyway. */
    INTERVALS_JUDGED = 64,
    INTERVALS_FITTED = 4, /* Of one clip. */
    ENDS_MAX = 2 * INTERVALS_FITTED * SAMPLE_RECORDS_MAX,
    ROWS_MIN = 16,
    /* So many whole keys too many may share the top row. Strings that were named last are there. */
    KEYS_SHARING_MAX = 8,
    ZOOMS_MAX = 3,
    /* A column is for at least this many records, and at least one in this many. */
    USERS_MIN = 5,
    USERS_SHARE_MIN = 24,
    DOUBTERS_SHARE_MIN = 16, /* Likewise for its sure planes. */
};

/* How many rows the usual test should span. It passes about one row more than it should. */
#define ROWS_PER_TEST 12.0
/* Sure planes double a leaf, and pay only if an event settles this share of its entries. */
#define SETTLED_SHARE_MIN 0.012
/* Where an event passes this share, verifying is much of the work, and more rows pay. */
#define PASSED_SHARE_MIN 0.0015

static struct verdicts judge(const struct column *column, const struct clip *clip,
                             struct interval interval)
{
    bool whole = clip->test->is_whole;
    unsigned first = 0;
    unsigned first_sure = 0;
    unsigned end = column->absent_row;
    unsigned end_sure = end;
    if (interval.low > clip->bounds.low) {
        first = column_row_of_key(column, interval.low);
        first_sure = column_row_of_key(column, key_beside(interval.low, -1, whole)) + 1;
    }
    if (interval.high < clip->bounds.high) {
        end = column_row_of_key(column, interval.high) + 1;
        end_sure = column_row_of_key(column, key_beside(interval.high, 1, whole));
    }
    return (struct verdicts){rows_between(first, end), rows_between(first_sure, end_sure)};
}

struct verdicts column_verdicts(const struct column *column, const struct clip *clip)
{
    uint64_t absent = (uint64_t)clip->test->admits_absent << column->absent_row;
    struct verdicts all = {absent, absent};
    if (clip->count > INTERVALS_JUDGED) {
        all.maybe |= judge(column, clip, clip_hull(clip)).maybe;
        return all;
    }
    for (uint32_t i = 0; i < clip->count; i++) {
        struct verdicts one = judge(column, clip, clip_interval(clip, i));
        all.maybe |= one.maybe;
        all.sure |= one.sure & one.maybe;
    }
    return all;
}

/* The places where sampled tests change their answer, on one scale. */
struct ends {
    double items[ENDS_MAX];
    size_t count;
    struct interval range;
};

static void add_end(struct ends *ends, double key, enum scale scale)
{
    if (isfinite(key)) {
        double measure = key_measure(key, scale);
        ends->items[ends->count++] = measure;
        ends->range.low = MIN(ends->range.low, measure);
        ends->range.high = MAX(ends->range.high, measure);
    }
}

static void collect_ends(struct ends *ends, const struct group *group, enum scale scale)
{
    ends->count = 0;
    ends->range = (struct interval){INFINITY, -INFINITY};
    for (uint32_t i = 0; i < group->count; i++) {
        const struct clip *clip = &group->clips[i];
        uint32_t count = MIN(clip->count, INTERVALS_FITTED);
        for (uint32_t j = 0; j < count; j++) {
            uint32_t place = count == clip->count ? j : (i + j * clip->count / count) % clip->count;
            struct interval interval = clip_interval(clip, place);
            bool has_floor = interval.low > clip->bounds.low;
            bool has_ceiling = interval.high < clip->bounds.high;
            /* Of a test that leaves out some whole keys, those keys are what need rows. */
            double outward = clip->test->is_whole && has_floor != has_ceiling;
            if (has_floor) {
                add_end(ends, interval.low - outward, scale);
            }
            if (has_ceiling) {
                add_end(ends, interval.high + outward, scale);
            }
        }
    }
}

/* Spreads the range over all the rows but the first, the last and the absent one. */
static void stretch(struct column *column, struct interval range, unsigned row_count)
{
    double rows_per_unit = (row_count - 3.5) / (range.high - range.low);
    column->rows_per_unit = MIN(MAX(rows_per_unit, 0x1p-1000), 0x1p1000);
    column->origin = range.low - 1.25 / column->rows_per_unit;
    column->absent_row = (uint8_t)(row_count - 1);
}

/* The chance that two ends share a row. `*crowd` becomes the range that most of them are in. */
static double collisions(const struct column *column, const struct ends *ends,
                         struct interval *crowd)
{
    uint32_t counts[COLUMN_ROWS_MAX] = {0};
    for (size_t i = 0; i < ends->count; i++) {
        counts[column_row(column, ends->items[i])]++;
    }
    size_t outliers = ends->count / 32;
    double pairs = 0;
    for (size_t row = 0, below = 0; row < column->absent_row; below += counts[row++]) {
        pairs += (double)counts[row] * counts[row];
        if (below <= outliers) {
            crowd->low = column->origin + (double)row / column->rows_per_unit;
        }
        if (below < ends->count - outliers) {
            crowd->high = column->origin + (double)(row + 1) / column->rows_per_unit;
        }
    }
    return pairs / (double)(ends->count * ends->count);
}

struct fit {
    struct column column;
    struct interval range;
    double collisions;
};

/* Tries the whole range, and then closes in on the crowd for as long as that helps. */
static void try_scale(struct fit *best, const struct ends *ends, enum scale scale)
{
    struct fit fit = {
        {.dimension = best->column.dimension, .scale = scale == SCALE_LOG}, ends->range, 0};
    for (int zoom = 0; zoom <= ZOOMS_MAX && best->collisions > 1.5 / COLUMN_ROWS_MAX; zoom++) {
        struct interval crowd = fit.range;
        stretch(&fit.column, fit.range, COLUMN_ROWS_MAX);
        if (!isfinite(fit.column.origin)) {
            return;
        }
        fit.collisions = collisions(&fit.column, ends, &crowd);
        if (fit.collisions < (zoom > 0 ? 0.97 : 0.8) * best->collisions) {
            *best = fit;
        }
        if (!(crowd.high - crowd.low < 0.8 * (fit.range.high - fit.range.low))) {
            return;
        }
        fit.range = crowd;
    }
}

/* Wide tests are told apart well enough by fewer rows. */
static unsigned rows_needed(const struct column *column, const struct group *group)
{
    int passed = 1;
    int tried = 0;
    for (uint32_t i = 0; i < group->count; i += 1 + group->count / 32, tried++) {
        passed += __builtin_popcountll(column_verdicts(column, &group->clips[i]).maybe);
    }
    double rows = ROWS_PER_TEST * COLUMN_ROWS_MAX * tried / passed;
    return (unsigned)MIN(MAX(rows, ROWS_MIN), COLUMN_ROWS_MAX);
}

/* Whether each end is an integer, as in `x >= 7`, or the key beside one, as in `x > 7`. */
static bool are_at_integers(const struct ends *ends)
{
    for (size_t i = 0; i < ends->count; i++) {
        double key = ends->items[i];
        if (fabs(key) >= 0x1p49 || llabs(key_rank(key) - key_rank(rint(key))) > 1) {
            return false;
        }
    }
    return true;
}

/* A row for each unit of the range, one below, one above, and the absent one. */
static struct column row_by_row(uint32_t dimension, enum scale scale, struct interval range)
{
    return (struct column){.origin = range.low - 1,
                           .rows_per_unit = 1,
                           .dimension = dimension,
                           .absent_row = (uint8_t)(range.high - range.low + 3),
                           .scale = scale & 3};
}

/* Its `collisions` are infinite unless its rows are stretched over its range. */
static struct fit column_fit(const struct group *group)
{
    struct ends ends;
    collect_ends(&ends, group, SCALE_LINEAR);
    struct fit best = {{.rows_per_unit = 1, .dimension = group->dimension, .absent_row = 1},
                       .collisions = INFINITY};
    double span = ends.range.high - ends.range.low;
    if (ends.count == 0) {
        return best;
    }
    bool is_whole = group->clips[0].test->is_whole;
    /* Where tests end at a few integers, events are apt to lie right on them. */
    if (!is_whole && 2 * span + 6 <= COLUMN_ROWS_MAX && are_at_integers(&ends)) {
        collect_ends(&ends, group, SCALE_STEPS);
        best.column = row_by_row(group->dimension, SCALE_STEPS, ends.range);
        return best;
    }
    if (span == 0 || (is_whole && span + 4 <= COLUMN_ROWS_MAX + KEYS_SHARING_MAX)) {
        ends.range.high = MIN(ends.range.high, ends.range.low + (COLUMN_ROWS_MAX - 4));
        best.column = row_by_row(group->dimension, SCALE_LINEAR, ends.range);
        return best;
    }
    try_scale(&best, &ends, SCALE_LINEAR);
    collect_ends(&ends, group, SCALE_LOG);
    try_scale(&best, &ends, SCALE_LOG);
    if (isfinite(best.collisions)) {
        stretch(&best.column, best.range, rows_needed(&best.column, group));
    }
    return best;
}

/* What the columns would do for the sampled records. */
struct forecast {
    double passed;               /* The sum of the chances that an event is a candidate... */
    double settled;              /* ...and that it is a sure match. */
    double refused[COLUMNS_MAX]; /* The sum of the chances that the column refuses an event. */
    size_t strays;               /* Records with a test that has no column. */
    size_t
        doubts[COLUMNS_MAX]; /* Records that would have a sure plane differ from the maybe one. */
};

static void foresee(struct forecast *forecast, const struct layout *layout,
                    const struct clips *clips)
{
    double settled = clips->is_complete;
    double passed = 1;
    bool is_stray = false;
    for (uint32_t i = 0; i < clips->count; i++) {
        const struct column *column =
            column_among(layout->columns, layout->column_count, clips->items[i].test->dimension);
        if (column == NULL) {
            is_stray = true;
            continue;
        }
        struct verdicts verdicts = column_verdicts(column, &clips->items[i]);
        double row_share = 1.0 / column->absent_row;
        settled *= __builtin_popcountll(verdicts.sure) * row_share;
        passed *= __builtin_popcountll(verdicts.maybe) * row_share;
        forecast->doubts[column - layout->columns] += verdicts.sure != verdicts.maybe;
        forecast->refused[column - layout->columns] +=
            1 - __builtin_popcountll(verdicts.maybe) * row_share;
    }
    forecast->passed += passed;
    forecast->strays += is_stray;
    forecast->settled += is_stray ? 0 : settled;
}

static void lead_with_strictest(struct layout *layout, const struct forecast *forecast)
{
    size_t best = 0;
    for (size_t i = 1; i < layout->column_count; i++) {
        best = forecast->refused[i] > forecast->refused[best] ? i : best;
    }
    struct column first = layout->columns[0];
    layout->columns[0] = layout->columns[best];
    layout->columns[best] = first;
}

void layout_fit(struct layout *layout, const struct sample *sample, const struct region *region)
{
    *layout = (struct layout){0};
    struct fit fits[COLUMNS_MAX] = {0};
    for (size_t i = 0; i < MIN(sample->groups.count, COLUMNS_MAX); i++) {
        const struct group *group = &sample->groups.items[i];
        if (group->count >= USERS_MIN && group->count * USERS_SHARE_MIN >= sample->count) {
            fits[layout->column_count] = column_fit(group);
            layout->columns[layout->column_count] = fits[layout->column_count].column;
            layout->column_count++;
        }
    }
    struct forecast forecast = {0};
    size_t tried = 0;
    for (size_t i = 0; i < sample->count; i += 1 + sample->count / 48, tried++) {
        struct clips clips;
        region_clip_all(region, sample->records[i], &clips);
        foresee(&forecast, layout, &clips);
    }
    layout->settles = forecast.settled > SETTLED_SHARE_MIN * (double)tried;
    layout->has_guards = 4 * forecast.strays > tried;
    for (size_t i = 0; i < layout->column_count; i++) {
        struct column *column = &layout->columns[i];
        column->has_sure = layout->settles && forecast.doubts[i] * DOUBTERS_SHARE_MIN > tried;
        bool is_busy = !layout->settles && forecast.passed > PASSED_SHARE_MIN * (double)tried;
        if ((column->has_sure || is_busy) && isfinite(fits[i].collisions)) {
            stretch(column, fits[i].range, MIN(2 * (column->absent_row + 1U), COLUMN_ROWS_MAX));
        }
    }
    lead_with_strictest(layout, &forecast);
}
