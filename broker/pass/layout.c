#include "broker/pass/layout.h"

#include "broker/pass/choice.h"
#include "broker/pass/sampler.h"
#include "broker/pass/track.h"
#include "broker/replica/lead.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    REPLACE_AGAIN_MS = 100
};

/* Takes the cubes. It has no tracks yet. */
static struct layout *layout_new(struct cubes *cubes, uint64_t planned_filters,
                                 uint64_t planned_events)
{
    struct layout *layout = must_allocate(sizeof *layout);
    layout->cubes = cubes;
    layout->count = cubes_owner_count(cubes);
    layout->cube_events = must_allocate(cubes_count(cubes) * sizeof *layout->cube_events);
    layout->planned_filters = planned_filters;
    layout->planned_events = planned_events;
    return layout;
}

void layout_free(struct layout *layout, bool leaves_lanes)
{
    if (layout == NULL) {
        return;
    }
    for (uint32_t i = 0; i < layout->count; i++) {
        track_release(layout->tracks[i], leaves_lanes);
    }
    cubes_free(layout->cubes);
    names_release(&layout->names);
    free(layout->cube_events);
    free(layout);
}

struct layout *layout_inherit(struct stream *stream)
{
    struct arena arena = {0};
    const Wire__Layout *left =
        wire_unpack(&wire__layout__descriptor, buffer_bytes(&stream->replica.layout), &arena);
    struct cubes *cubes = left == NULL ? NULL : cubes_decode(bytes_from_wire(left->cubes));
    struct layout *layout = NULL;
    if (cubes != NULL && cubes_owner_count(cubes) == left->n_nodes &&
        left->n_lanes == left->n_nodes) {
        choice_order(stream->pass, left->widths, left->n_widths);
        layout = layout_new(cubes, left->planned_filters, left->planned_events);
        for (uint32_t i = 0; i < layout->count; i++) {
            layout->tracks[i] =
                track_inherit(stream, left->nodes[i], left->lanes[i], cubes_region(cubes, i));
        }
    } else {
        cubes_free(cubes);
    }
    arena_release(&arena);
    return layout;
}

void layouts_bequeath(struct stream *stream)
{
    const struct layout *layout = stream->pass->layout;
    if (layout == NULL) {
        return;
    }
    uint64_t nodes[OWNERS_MAX];
    uint64_t lanes[OWNERS_MAX];
    for (uint32_t i = 0; i < layout->count; i++) {
        nodes[i] = layout->tracks[i]->node;
        lanes[i] = layout->tracks[i]->lane;
    }
    struct buffer cubes = {0};
    cubes_encode(layout->cubes, &cubes);
    buffer_clear(&stream->replica.layout);
    wire_pack(&stream->replica.layout,
              &WIRE(Layout, layout, .cubes = bytes_to_wire(buffer_bytes(&cubes)),
                    .n_nodes = layout->count, .nodes = nodes, .n_lanes = layout->count,
                    .lanes = lanes, .planned_filters = layout->planned_filters,
                    .planned_events = layout->planned_events, .n_widths = LAYER_COUNT,
                    .widths = stream->pass->ordered)
                   ->base);
    MUST(!cubes.failed && !stream->replica.layout.failed);
    buffer_release(&cubes);
    lead_share_layout(stream);
}

void layouts_switch(struct stream *stream)
{
    struct pass *pass = stream->pass;
    layout_free(pass->layout, false);
    pass->layout = pass->next;
    pass->next = NULL;
    layouts_bequeath(stream);
}

static uint32_t count_at_stage(const struct layout *layout, enum track_stage stage)
{
    uint32_t count = 0;
    for (uint32_t i = 0; layout != NULL && i < layout->count; i++) {
        count += layout->tracks[i]->stage == stage;
    }
    return count;
}

bool layout_is_ready(const struct layout *layout)
{
    return layout != NULL && count_at_stage(layout, TRACK_READY) == layout->count;
}

static uint32_t count_on_node(const struct layout *layout, uint64_t node)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->count; i++) {
        const struct track *track = layout->tracks[i];
        count += track != NULL && track->stage != TRACK_LOST && track->node == node;
    }
    return count;
}

static uint64_t least_used_matcher(const struct pass *pass, const struct layout *layout)
{
    uint64_t best = pass->matchers[0];
    for (size_t i = 1; i < pass->matcher_count; i++) {
        best = count_on_node(layout, pass->matchers[i]) < count_on_node(layout, best)
                   ? pass->matchers[i]
                   : best;
    }
    return best;
}

/* Whether it has one lane on each of the matchers that the pass should be on, and no other. */
static bool fits(const struct pass *pass, const struct layout *layout)
{
    bool is_so = layout != NULL && layout->count == pass->matcher_count;
    for (size_t i = 0; i < pass->matcher_count && is_so; i++) {
        is_so = count_on_node(layout, pass->matchers[i]) == 1;
    }
    return is_so;
}

bool layouts_fit(const struct pass *pass)
{
    return pass->next == NULL && layout_is_ready(pass->layout) && fits(pass, pass->layout);
}

static struct track *find_reusable(const struct pass *pass, const struct layout *next,
                                   uint64_t region)
{
    for (uint32_t i = 0; pass->layout != NULL && i < pass->layout->count; i++) {
        struct track *track = pass->layout->tracks[i];
        for (size_t j = 0; j < pass->matcher_count && track->region == region; j++) {
            if (pass->matchers[j] == track->node && count_on_node(next, track->node) == 0) {
                return track;
            }
        }
    }
    return NULL;
}

static void begin_next(struct stream *stream, struct layout *next)
{
    struct pass *pass = stream->pass;
    for (uint32_t i = 0; i < next->count; i++) {
        next->tracks[i] = find_reusable(pass, next, cubes_region(next->cubes, i));
        if (next->tracks[i] != NULL) {
            next->tracks[i]->users++;
        }
    }
    for (uint32_t i = 0; i < next->count; i++) {
        if (next->tracks[i] == NULL) {
            next->tracks[i] = track_new(stream, least_used_matcher(pass, next), next->cubes, i);
        }
    }
    pass->next = next;
    pass->replace_ms = stream->broker->now.steady_ms + REPLACE_AGAIN_MS;
}

static struct layout *copy_cubes(const struct layout *layout)
{
    struct buffer encoded = {0};
    cubes_encode(layout->cubes, &encoded);
    struct cubes *cubes = must_have(cubes_decode(buffer_bytes(&encoded)));
    buffer_release(&encoded);
    return layout_new(cubes, layout->planned_filters, layout->planned_events);
}

static void plan_next(struct stream *stream)
{
    struct pass *pass = stream->pass;
    uint32_t count = (uint32_t)pass->matcher_count;
    if (pass->layout != NULL && pass->layout->count == count && !pass->wants_recut) {
        begin_next(stream, copy_cubes(pass->layout));
        return;
    }
    if (count > 1 && pass->sampler == NULL) {
        pass->sampler = sampler_new(stream, count);
    }
    struct cubes *cubes = count == 1 ? cubes_whole(1) : sampler_advance(pass->sampler);
    if (cubes != NULL) {
        const struct sampler *sampler = pass->sampler;
        pass->wants_recut = false;
        begin_next(stream, layout_new(cubes, count == 1 ? 0 : sampler->filters,
                                      count == 1 ? 0 : sampler->events));
    }
}

static void replace_lost(struct stream *stream)
{
    struct pass *pass = stream->pass;
    struct layout *layout = pass->layout;
    for (uint32_t i = 0; i < layout->count; i++) {
        if (layout->tracks[i]->stage == TRACK_LOST) {
            track_release(layout->tracks[i], false);
            layout->tracks[i] = NULL;
            layout->tracks[i] =
                track_new(stream, least_used_matcher(pass, layout), layout->cubes, i);
        }
    }
    pass->replace_ms = stream->broker->now.steady_ms + REPLACE_AGAIN_MS;
    layouts_bequeath(stream);
}

void layouts_arrange(struct stream *stream)
{
    struct pass *pass = stream->pass;

    /* With nowhere to go, the last matchers must still be able to leave. */
    for (uint32_t i = 0;
         pass->matcher_count == 0 && pass->layout != NULL && i < pass->layout->count; i++) {
        track_abandon(pass->layout->tracks[i]);
    }
    bool has_lost = count_at_stage(pass->layout, TRACK_LOST) > 0;
    if (has_lost && pass->is_running) {
        pass_break(stream);
    }
    if (has_lost || !fits(pass, pass->next)) {
        layout_free(pass->next, false);
        pass->next = NULL;
    }
    bool needs_next = pass->next == NULL && (pass->wants_recut || !fits(pass, pass->layout));
    if (pass->sampler != NULL &&
        (!needs_next || pass->sampler->owner_count != pass->matcher_count)) {
        sampler_free(pass->sampler);
        pass->sampler = NULL;
    }
    if (pass->matcher_count == 0 || !needs_next || !stream_is_time(stream, pass->replace_ms)) {
        return;
    }
    if (has_lost) {
        replace_lost(stream);
    } else if (pass->layout == NULL || layout_is_ready(pass->layout)) {
        plan_next(stream);
    }
}
