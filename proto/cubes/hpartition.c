#include "proto/cubes/hpartition.h"

#include "proto/base/must.h"
#include "proto/cubes/proposal.h"

enum {
    EVENTS_PER_OWNER_MIN = 16, /* With fewer, cuts would be guesses. */
    CUBES_PER_OWNER_MAX = CUBES_MAX / OWNERS_MAX,
    /* Work is counted, not timed, so that a plan can be replayed. An event is one, as are 8 bytes
     * of filter. */
    WORK_PER_STEP = 40000
};

/* A cut that is worth less leaves its cube shared, which is even whatever the events do. */
#define WORTH_MIN 0.01

struct hpartition {
    struct survey survey;
    struct cubes *previous; /* Whole, if there was none for this many owners. */
    struct cubes *cubes;
    uint32_t studied_count;     /* Of axes. */
    ARRAY(struct piece) pieces; /* Those before `piece_number` are done with. */
    uint32_t piece_number;
    uint32_t axis;        /* The next to try on that piece. */
    struct proposal best; /* Of those tried. */
};

static struct cubes *copy_of(const struct cubes *cubes)
{
    struct buffer encoded = {0};
    cubes_encode(cubes, &encoded);
    struct cubes *copy = must_have(cubes_decode(buffer_bytes(&encoded)));
    buffer_release(&encoded);
    return copy;
}

struct hpartition *hpartition_new(uint32_t owner_count, const struct cubes *previous)
{
    struct hpartition *hpartition = must_allocate(sizeof *hpartition);
    bool fits = previous != NULL && previous->owner_count == owner_count;
    hpartition->previous = fits ? copy_of(previous) : cubes_whole(owner_count);
    hpartition->cubes = cubes_whole(owner_count);
    return hpartition;
}

void hpartition_free(struct hpartition *hpartition)
{
    if (hpartition != NULL) {
        survey_release(&hpartition->survey);
        cubes_free(hpartition->previous);
        cubes_free(hpartition->cubes);
        ARRAY_RELEASE(&hpartition->pieces);
        free(hpartition);
    }
}

void hpartition_add_filter(struct hpartition *hpartition, struct bytes text)
{
    survey_add_filter(&hpartition->survey, text);
}

void hpartition_add_event(struct hpartition *hpartition, const struct event *event)
{
    MUST(hpartition->studied_count == 0);
    survey_add_event(&hpartition->survey, event, &hpartition->previous->axes);
}

static void add_piece_if_shared(struct hpartition *hpartition, const struct piece *piece)
{
    if (__builtin_popcountll(cubes_owners_of(hpartition->cubes, piece->cube)) > 1) {
        MUST(ARRAY_PUSH(&hpartition->pieces, *piece));
    }
}

static void study_next_axis(struct hpartition *hpartition)
{
    struct survey *survey = &hpartition->survey;
    survey_study(survey, hpartition->studied_count++);
    if (hpartition->studied_count == survey->axes.count) {
        struct piece whole = {.count = survey->event_count,
                              .old_cut = cubes_first_cut(hpartition->previous)};
        memset(whole.filters, 0xff, sizeof whole.filters);
        add_piece_if_shared(hpartition, &whole);
    }
}

/* NULL unless the previous map cut this piece on this axis. */
static const struct cube_cut *old_cut_on(const struct hpartition *hpartition,
                                         const struct piece *piece, uint32_t axis)
{
    if (piece->old_cut == CUT_NONE) {
        return NULL;
    }
    const struct cubes *previous = hpartition->previous;
    const struct cube_cut *cut = &previous->cuts.items[piece->old_cut];
    return axes_find(&hpartition->survey.axes, previous->axes.items[cut->axis]) == axis ? cut
                                                                                        : NULL;
}

static void make_best_cut(struct hpartition *hpartition, const struct piece *piece)
{
    struct proposal *best = &hpartition->best;
    const struct cube_cut *old = old_cut_on(hpartition, piece, best->axis);
    best->sides[0].cube = piece->cube;
    best->sides[1].cube = cubes_count(hpartition->cubes);
    MUST(cubes_cut(hpartition->cubes, piece->cube, hpartition->survey.axes.items[best->axis],
                   best->key, best->middle));
    survey_divide(&hpartition->survey, piece->first, piece->count, best->axis, best->key);
    for (size_t side = 0; side < 2; side++) {
        best->sides[side].old_cut = old != NULL ? old->next[side] : CUT_NONE;
        add_piece_if_shared(hpartition, &best->sides[side]);
    }
}

/* Returns the work done. */
static size_t try_next_axis(struct hpartition *hpartition)
{
    const struct survey *survey = &hpartition->survey;
    struct piece piece = hpartition->pieces.items[hpartition->piece_number];
    uint32_t axis = hpartition->axis++;
    struct proposal proposal = proposal_make(survey, hpartition->cubes, &piece, axis,
                                             old_cut_on(hpartition, &piece, axis));
    if (axis == 0 || proposal.worth > hpartition->best.worth) {
        hpartition->best = proposal;
    }
    if (hpartition->axis == survey->axes.count) {
        if (hpartition->best.worth >= WORTH_MIN) {
            make_best_cut(hpartition, &piece);
        }
        hpartition->axis = 0;
        hpartition->piece_number++;
    }
    return piece.count + survey->filter_bytes / sizeof(uint64_t);
}

struct cubes *hpartition_step(struct hpartition *hpartition)
{
    const struct cubes *cubes = hpartition->cubes;
    if (hpartition->survey.axes.count == 0 ||
        hpartition->survey.event_count < EVENTS_PER_OWNER_MIN * cubes->owner_count) {
        return copy_of(hpartition->previous);
    }
    if (hpartition->studied_count < hpartition->survey.axes.count) {
        study_next_axis(hpartition);
        return NULL;
    }
    for (size_t work = 0; work < WORK_PER_STEP; work += try_next_axis(hpartition)) {
        if (hpartition->piece_number == hpartition->pieces.count ||
            cubes_count(cubes) == CUBES_PER_OWNER_MAX * cubes->owner_count) {
            return copy_of(cubes);
        }
    }
    return NULL;
}
