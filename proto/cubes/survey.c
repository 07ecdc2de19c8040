#include "proto/cubes/survey.h"

#include "proto/base/interner.h"
#include "proto/base/must.h"
#include "proto/cubes/reach.h"
#include "proto/filter/uses.h"

enum {
    /* It bounds the time of one pass over the filters, and so of a step. */
    FILTER_BYTES_MAX = 160 * HPARTITION_FILTERS_MAX,
    /* A filter that reaches over one distinct key in this many says little of where filters crowd.
     */
    NARROW_ONE_IN = 5,
    /* Crowds are counted in this many equal bands of events. Finer ones would be mostly chance. */
    BAND_COUNT = 16
};

/* How far an event's cost follows the crowd of filters round it, since part of it is fixed. */
#define CROWD_WEIGHT 0.9

void survey_release(struct survey *survey)
{
    for (uint32_t i = 0; i < survey->filter_count; i++) {
        filter_free(survey->filters[i]);
    }
    axes_release(&survey->axes);
    free(survey->columns);
}

void survey_add_filter(struct survey *survey, struct bytes text)
{
    MUST(survey->columns == NULL);
    if (survey->filter_count < HPARTITION_FILTERS_MAX &&
        survey->filter_bytes + text.size <= FILTER_BYTES_MAX) {
        struct filter **filter = &survey->filters[survey->filter_count++];
        MUST(filter_parse(text, &LIMITS_CEILING, filter, NULL) == STATUS_OK);
        survey->filter_bytes += text.size;
    }
}

/* Path p has votes[2p] as a number, and votes[2p + 1] as text. */
struct ballot {
    struct interner paths;
    uint32_t *votes;
};

static struct axis candidate(const struct ballot *ballot, uint32_t number)
{
    return (struct axis){interner_get(&ballot->paths, number / 2),
                         number % 2 == 0 ? KIND_NUMBER : KIND_TEXT};
}

static void vote(struct ballot *ballot, const struct filter *filter, const struct axes *favoured)
{
    struct use *uses = must_allocate((filter->path_count + 1) * sizeof *uses);
    filter_find_uses(filter, uses);
    for (uint32_t i = 0; i < filter->path_count; i++) {
        uint32_t path = interner_add(&ballot->paths, filter->paths[i]);
        MUST(path != INTERNER_NONE);
        for (uint32_t number = 2 * path; number < 2 * path + 2; number++) {
            struct axis axis = candidate(ballot, number);
            if (uses[i].kinds & axis.kind) {
                ballot->votes[number] += axes_find(favoured, axis) == AXIS_NONE ? 1 : 2;
            }
        }
    }
    free(uses);
}

static void choose_axes(struct survey *survey, const struct axes *favoured)
{
    /* With its separator, a path takes at least two bytes, unless it ends its filter. */
    size_t most = survey->filter_bytes + survey->filter_count + 1;
    struct ballot ballot = {.votes = must_allocate(most * sizeof(uint32_t))};
    for (uint32_t i = 0; i < survey->filter_count; i++) {
        vote(&ballot, survey->filters[i], favoured);
    }
    for (uint32_t round = 0; round < AXES_MAX && interner_count(&ballot.paths) > 0; round++) {
        uint32_t best = 0;
        for (uint32_t i = 0; i < 2 * interner_count(&ballot.paths); i++) {
            best = ballot.votes[i] > ballot.votes[best] ? i : best;
        }
        if (ballot.votes[best] > 0) {
            axes_add(&survey->axes, candidate(&ballot, best));
        }
        ballot.votes[best] = 0;
    }
    interner_release(&ballot.paths);
    free(ballot.votes);
}

void survey_add_event(struct survey *survey, const struct event *event, const struct axes *favoured)
{
    if (survey->columns == NULL) {
        choose_axes(survey, favoured);
        survey->columns = must_allocate(MAX(survey->axes.count, 1) * sizeof *survey->columns);
    }
    if (survey->event_count == HPARTITION_EVENTS_MAX) {
        return;
    }
    uint64_t keys[AXES_MAX];
    axes_use_names(&survey->axes, event->names);
    axes_read(&survey->axes, event, keys);
    for (uint32_t i = 0; i < survey->axes.count; i++) {
        survey->columns[i].keys[survey->event_count] = keys[i];
        survey->columns[i].order[survey->event_count] = (uint16_t)survey->event_count;
    }
    survey->loads[survey->event_count++] = 1;
}

static int compare_events(const void *left, const void *right, void *keys)
{
    uint64_t one = ((const uint64_t *)keys)[*(const uint16_t *)left];
    uint64_t other = ((const uint64_t *)keys)[*(const uint16_t *)right];
    return (one > other) - (one < other);
}

static uint32_t count_below(const struct survey_column *column, uint32_t count, uint64_t key)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (column->keys[column->order[middle]] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The narrow filters along one axis. */
struct crowds {
    /* By place in the column's order, and one more: the distinct keys before it. */
    uint16_t key_counts[HPARTITION_EVENTS_MAX + 1];
    double filter_count;
    double pairs[BAND_COUNT]; /* Of an event in the band and a filter that reaches it. */
    double mean_pairs;
    double chance_variance; /* Summed over the bands. */
};

static void join_crowds(struct crowds *crowds, const struct survey_column *column, uint32_t count,
                        struct key_range reach)
{
    uint32_t start = count_below(column, count, reach.low);
    uint32_t end = reach.high == UINT64_MAX ? count : count_below(column, count, reach.high + 1);
    const uint16_t *key_counts = crowds->key_counts;
    if (start >= end || key_counts[end] - key_counts[start] > key_counts[count] / NARROW_ONE_IN) {
        return;
    }
    crowds->filter_count++;
    for (uint32_t band = 0; band < BAND_COUNT; band++) {
        double from = MAX(start, (double)count * band / BAND_COUNT);
        double to = MIN(end, (double)count * (band + 1) / BAND_COUNT);
        double pairs = MAX(to - from, 0);
        crowds->pairs[band] += pairs;
        crowds->mean_pairs += pairs / BAND_COUNT;
        crowds->chance_variance += pairs * pairs;
    }
}

/* How much of the difference between bands is more than chance, from 0 to 1. */
static double credibility(const struct crowds *crowds)
{
    double variance = 0;
    for (uint32_t band = 0; band < BAND_COUNT; band++) {
        double excess = crowds->pairs[band] - crowds->mean_pairs;
        variance += excess * excess;
    }
    return variance > crowds->chance_variance ? 1 - crowds->chance_variance / variance : 0;
}

/* Whole matches are too rare to count in a sample, so the axes are taken to be independent. Each
 * has a say in proportion to its narrow filters. */
void survey_study(struct survey *survey, uint32_t axis)
{
    struct survey_column *column = &survey->columns[axis];
    uint32_t count = survey->event_count;
    qsort_r(column->order, count, sizeof *column->order, compare_events, column->keys);

    const struct box everywhere = {0};
    struct crowds crowds = {0};
    for (uint32_t i = 0; i < count; i++) {
        bool is_new =
            i == 0 || column->keys[column->order[i]] != column->keys[column->order[i - 1]];
        crowds.key_counts[i + 1] = (uint16_t)(crowds.key_counts[i] + is_new);
    }
    for (uint32_t i = 0; i < survey->filter_count; i++) {
        join_crowds(&crowds, column, count,
                    reach_of(survey->filters[i], &survey->axes, &everywhere, axis));
    }
    double say = CROWD_WEIGHT * credibility(&crowds) * crowds.filter_count / survey->filter_count;
    survey->total_load = 0;
    for (uint32_t i = 0; i < count; i++) {
        double crowd = crowds.pairs[i * BAND_COUNT / count] / MAX(crowds.mean_pairs, 1);
        float *load = &survey->loads[column->order[i]];
        *load *= (float)(1 - say + say * crowd);
        survey->total_load += *load;
    }
}

void survey_divide(struct survey *survey, uint32_t first, uint32_t count, uint32_t axis,
                   uint64_t key)
{
    const uint64_t *keys = survey->columns[axis].keys;
    uint16_t *high = must_allocate(count * sizeof *high);
    for (uint32_t column = 0; column < survey->axes.count; column++) {
        uint16_t *order = survey->columns[column].order + first;
        uint32_t low_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint16_t event = order[i];
            order[low_count] = high[i - low_count] = event;
            low_count += keys[event] < key;
        }
        memcpy(order + low_count, high, (count - low_count) * sizeof *high);
    }
    free(high);
}
