#include "broker/map_report.h"

#include <math.h>

#include "broker/pass/choice.h"
#include "broker/replica/amendment.h"
#include "broker/replica/follower.h"
#include "broker/replica/lead.h"
#include "proto/base/must.h"

static void add(json_t *list, json_t *item)
{
    MUST(json_array_append_new(list, item) == 0);
}

static const char *address_of(const struct stream *stream, uint64_t node)
{
    const struct site *site = cluster_find(stream->broker->cluster, node);
    return site == NULL ? "" : site->address.text;
}

static json_t *describe_copies(const struct stream *stream, const struct charter *charter)
{
    const struct lead *lead = stream->replica.lead;
    json_t *list = json_pack("[{ss ss si}]", "node", stream->broker->cluster->self->address.text,
                             "state", "leader", "behind", 0);
    for (size_t i = 0; i < lead->follower_count; i++) {
        const struct follower *follower = lead->followers[i];
        bool is_in_sync = charter_has_in_sync(charter, follower->disk, follower->copy);
        const char *state = !follower->is_alive ? "away" : is_in_sync ? "in-sync" : "catching-up";
        uint64_t committed = stream->log.committed.position;
        add(list, json_pack("{ss ss sI}", "node", follower->address.text, "state", state, "behind",
                            (json_int_t)(committed - MIN(committed, follower->held))));
    }
    return list;
}

static json_t *describe_matchers(const struct stream *stream, const struct layout *layout)
{
    json_t *list = json_array();
    for (uint32_t i = 0; layout != NULL && i < layout->count; i++) {
        const struct track *track = layout->tracks[i];
        const char *state = track->stage == TRACK_READY  ? "serving"
                            : track->stage == TRACK_LOST ? "lost"
                                                         : "loading";
        add(list, json_pack("{ss ss sI}", "node", address_of(stream, track->node), "state", state,
                            "events", (json_int_t)track->events));
    }
    return list;
}

/* JSON has no infinity, and the greatest double would pass it once it is rounded. */
static json_t *describe_cut(double place)
{
    return isnan(place) ? json_null() : json_real(fmax(-1e308, fmin(place, 1e308)));
}

static json_t *describe_sides(const struct cubes *cubes, uint32_t cube)
{
    json_t *list = json_array();
    for (uint32_t axis = 0; axis < cubes_axis_count(cubes); axis++) {
        struct cube_side side = cubes_side(cubes, cube, axis);
        if (!isnan(side.low) || !isnan(side.high)) {
            add(list, json_pack("{ss% ss so so}", "path", (const char *)side.path.data,
                                side.path.size, "by", side.is_text ? "hash" : "number", "from",
                                describe_cut(side.low), "below", describe_cut(side.high)));
        }
    }
    return list;
}

static json_t *describe_cube(const struct stream *stream, const struct layout *layout,
                             uint32_t cube)
{
    json_t *owners = json_array();
    json_t *shares = json_array();
    for (uint64_t bits = cubes_owners_of(layout->cubes, cube); bits != 0; bits &= bits - 1) {
        uint32_t owner = (uint32_t)__builtin_ctzll(bits);
        add(owners, json_string(address_of(stream, layout->tracks[owner]->node)));
        add(shares, json_real(cubes_share(layout->cubes, cube, owner)));
    }
    struct buffer bounds = {0};
    cubes_describe(layout->cubes, cube, &bounds);
    json_t *json = json_pack("{so so sI ss so}", "owners", owners, "shares", shares, "events",
                             (json_int_t)layout->cube_events[cube], "bounds", buffer_text(&bounds),
                             "sides", describe_sides(layout->cubes, cube));
    buffer_release(&bounds);
    return json;
}

static json_t *describe_cubes(const struct stream *stream, const struct layout *layout)
{
    json_t *list = json_array();
    for (uint32_t cube = 0; layout != NULL && cube < cubes_count(layout->cubes); cube++) {
        add(list, describe_cube(stream, layout, cube));
    }
    return list;
}

static json_t *describe_sequencers(const struct stream *stream)
{
    json_t *list = json_array();
    for (size_t i = 0; i < stream->pass->seat_count; i++) {
        add(list, json_pack("{ss}", "node", address_of(stream, stream->pass->seats[i]->node)));
    }
    return list;
}

static json_t *describe_width(const struct stream *stream, enum layer layer)
{
    uint32_t pinned = choice_pinned_width(stream, layer);
    return pinned == 0 ? json_string("auto") : json_integer(pinned);
}

static json_t *describe_replicas(const struct stream *stream, const struct charter *charter,
                                 bool has_lists)
{
    if (has_lists) {
        return json_pack("{so}", "copies", describe_copies(stream, charter));
    }
    return json_pack("{ss sI sI sI}", "leader", stream->broker->cluster->self->address.text,
                     "epoch", (json_int_t)charter->epoch, "replicas",
                     (json_int_t)amendment_replicas(stream->broker, &charter->settings), "in_sync",
                     (json_int_t)charter_count_sound(charter));
}

static json_t *describe_map(const struct stream *stream, bool has_lists)
{
    const struct layout *layout = stream->pass->layout;
    if (has_lists) {
        return json_pack("{so so so}", "matchers", describe_matchers(stream, layout), "sequencers",
                         describe_sequencers(stream), "cubes", describe_cubes(stream, layout));
    }
    return json_pack("{so so sb}", "scale_matchers", describe_width(stream, LAYER_MATCHERS),
                     "scale_sequencers", describe_width(stream, LAYER_SEQUENCERS), "moving",
                     !pass_is_settled(stream));
}

void map_report_add(const struct stream *stream, json_t *json, bool has_lists)
{
    const struct charter *charter = stream_charter(stream);
    if (charter != NULL) {
        MUST(json_object_update_new(json, describe_replicas(stream, charter, has_lists)) == 0);
    }
    MUST(json_object_update_new(json, describe_map(stream, has_lists)) == 0);
}
