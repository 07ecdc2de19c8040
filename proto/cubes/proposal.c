#include "proto/cubes/proposal.h"

#include <math.h>

/* Costs are only estimates, so a cut is safer if its two sides' events cost alike. */
#define UNLIKE_COST_PENALTY 20.0

/* A cut within an owner's stretch gives that owner the filters of a second cube. */
#define INSIDE_OWNER_FACTOR 0.7
#define OLD_AXIS_FACTOR 1.5

/* In owners' loads: the error that is let pass to end at an owner's edge, and to keep an old cut.
 */
#define EDGE_SLACK 0.02
#define KEEP_SLACK 0.1

/* Sums over some events. */
struct tally {
    uint32_t count;
    uint32_t early_count; /* Those from the first half of the survey. */
    double load;
};

struct scan {
    const struct survey *survey;
    const struct cube *cube;
    const uint64_t *keys;
    const uint16_t *order;
    uint32_t owner_count;
    struct tally all;
};

static void count_next(const struct scan *scan, struct tally *tally)
{
    const struct survey *survey = scan->survey;
    uint16_t event = scan->order[tally->count++];
    tally->early_count += event < survey->event_count / 2;
    tally->load += survey->loads[event];
}

static uint64_t next_key(const struct scan *scan, const struct tally *tally)
{
    return scan->keys[scan->order[tally->count]];
}

static struct tally tally_below(const struct scan *scan, uint64_t key)
{
    struct tally low = {0};
    while (low.count < scan->all.count && next_key(scan, &low) < key) {
        count_next(scan, &low);
    }
    return low;
}

/* The low side whose load is nearest to `load`. It is empty if all the events have one key. */
static struct tally tally_near(const struct scan *scan, double load)
{
    struct tally best = {0};
    struct tally low = {0};
    while (low.count + 1 < scan->all.count && best.load < load) {
        uint64_t key = next_key(scan, &low);
        count_next(scan, &low);
        if (next_key(scan, &low) != key) {
            if (best.count > 0 && low.load - load > load - best.load) {
                break;
            }
            best = low;
        }
    }
    return best;
}

/* The chance error in one owner's load. */
static double noise(const struct scan *scan)
{
    return sqrt((double)scan->owner_count / scan->survey->event_count);
}

/* A wide stretch is allowed less excess for each owner, as the cuts within it add their own. */
static bool can_bear(const struct scan *scan, uint32_t width, double load)
{
    double owners = (double)width / OWNER_WIDTH;
    return load / scan->survey->total_load * scan->owner_count <=
           owners + MAX(KEEP_SLACK, 3 * noise(scan)) * pow(owners, 0.75);
}

static bool is_still_even(const struct scan *scan, const struct cube_cut *old, struct tally low)
{
    const struct cube *cube = scan->cube;
    return low.count > 0 && low.count < scan->all.count && old->middle > cube->start &&
           old->middle < cube->end && can_bear(scan, old->middle - cube->start, low.load) &&
           can_bear(scan, cube->end - old->middle, scan->all.load - low.load);
}

static uint32_t nearest_edge(double point)
{
    return (uint32_t)(point / OWNER_WIDTH + 0.5) * OWNER_WIDTH;
}

/* Aims at the owners' edge that is nearest the middle of the stretch. */
static struct tally aim(const struct scan *scan, struct proposal *proposal)
{
    uint32_t start = scan->cube->start;
    uint32_t end = scan->cube->end;
    double width_per_load = (end - start) / scan->all.load;
    struct tally low =
        tally_near(scan, (nearest_edge((start + end) / 2.0) - start) / width_per_load);
    double point = start + low.load * width_per_load;
    uint32_t edge = nearest_edge(point);
    bool is_at_edge = edge > start && edge < end &&
                      fabs(point - edge) <= MAX(EDGE_SLACK, noise(scan) / 2) * OWNER_WIDTH;
    proposal->key = next_key(scan, &low);
    proposal->middle = is_at_edge ? edge : MIN(MAX((uint32_t)point, start + 1), end - 1);
    return low;
}

/* Gives each side its filters, and returns the share of them that the mean event is spared. */
static double deal_filters(const struct scan *scan, const struct piece *piece,
                           const struct box *box, double low_share, struct proposal *proposal)
{
    const struct survey *survey = scan->survey;
    double needed = 0;
    double spared = 0;
    for (uint32_t i = 0; i < survey->filter_count; i++) {
        if (piece->filters[i / 64] >> i % 64 & 1) {
            struct key_range reach =
                reach_of(survey->filters[i], &survey->axes, box, proposal->axis);
            bool is_low = reach.low < proposal->key;
            bool is_high = reach.high >= proposal->key;
            proposal->sides[0].filters[i / 64] |= (uint64_t)is_low << i % 64;
            proposal->sides[1].filters[i / 64] |= (uint64_t)is_high << i % 64;
            needed += is_low || is_high;
            spared += is_low == is_high ? 0 : is_high ? low_share : 1 - low_share;
        }
    }
    return spared / MAX(needed, 1);
}

/* How far the cut's balance moved during the survey, beyond chance. On an attribute that only
 * rises, such as a time, all the events to come would be on one side. */
static double drift(struct tally low, struct tally all)
{
    double early = all.early_count;
    double late = all.count - early;
    if (early == 0 || late == 0) {
        return 0;
    }
    double change = fabs(low.early_count / early - (low.count - low.early_count) / late);
    return MAX(0, change - 1.5 * sqrt(1 / early + 1 / late));
}

/* The cube's box, on the survey's axes. */
static struct box box_in_survey(const struct survey *survey, const struct cubes *cubes,
                                const struct cube *cube)
{
    struct box box = {0};
    for (uint32_t i = 0; i < cubes->axes.count; i++) {
        uint32_t axis = axes_find(&survey->axes, cubes->axes.items[i]);
        box.bounded |= (cube->box.bounded >> i & 1) << axis;
        box.ranges[axis] = cube->box.ranges[i];
    }
    return box;
}

struct proposal proposal_make(const struct survey *survey, const struct cubes *cubes,
                              const struct piece *piece, uint32_t axis, const struct cube_cut *old)
{
    struct scan scan = {.survey = survey,
                        .cube = &cubes->cubes.items[piece->cube],
                        .keys = survey->columns[axis].keys,
                        .order = survey->columns[axis].order + piece->first,
                        .owner_count = cubes->owner_count};
    while (scan.all.count < piece->count) {
        count_next(&scan, &scan.all);
    }
    struct proposal proposal = {.axis = axis};
    struct tally low = tally_below(&scan, old != NULL ? old->key : 0);
    if (old != NULL && is_still_even(&scan, old, low)) {
        proposal.key = old->key;
        proposal.middle = old->middle;
    } else {
        low = aim(&scan, &proposal);
    }
    if (low.count == 0) {
        return proposal;
    }
    proposal.sides[0] = (struct piece){.first = piece->first, .count = low.count};
    proposal.sides[1] =
        (struct piece){.first = piece->first + low.count, .count = piece->count - low.count};

    struct box box = box_in_survey(survey, cubes, scan.cube);
    double low_share = low.load / scan.all.load;
    double unlikeness = fabs(low_share - (double)low.count / piece->count);
    proposal.worth = deal_filters(&scan, piece, &box, low_share, &proposal) *
                         (proposal.middle % OWNER_WIDTH != 0 ? INSIDE_OWNER_FACTOR : 1) *
                         (old != NULL ? OLD_AXIS_FACTOR : 1) /
                         (1 + UNLIKE_COST_PENALTY * unlikeness * unlikeness) -
                     2 * drift(low, scan.all);
    return proposal;
}
