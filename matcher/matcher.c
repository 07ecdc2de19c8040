#include "matcher/lane.h"
#include "proto/base/must.h"

enum {
    /* Long enough for an election, and for the new leader to find its lanes. */
    ORPHAN_MS = 10000,

    /* While there are events to match, loading gets one turn in so many: about half of the time. */
    TURNS_PER_LOAD = 16
};

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    if (link_trusted_role(link) != ROLE_BROKER ||
        message->envelope->body_case != WIRE__MESSAGE__BODY_OPEN_LANE) {
        return link_refuse(message, error);
    }
    return lane_accept(core, link, message->envelope->open_lane, error);
}

struct matcher *matcher_new(struct cluster *cluster, struct meter meter)
{
    struct matcher *matcher = must_allocate(sizeof *matcher);
    matcher->cluster = cluster;
    matcher->meter = meter;
    matcher->links = cluster_links_new(cluster, ROLE_MATCHER, SIZE_MAX, accept_link, matcher);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (matcher == NULL) {
        return;
    }
    links_mute(matcher->links);
    for (struct lane *lane; (lane = map_next(&matcher->lanes, &(size_t){0})) != NULL;) {
        lane_free(lane);
    }
    map_release(&matcher->lanes);
    links_free(matcher->links);
    free(matcher);
}

static bool is_idle(const void *self)
{
    const struct matcher *matcher = self;
    return matcher->serving.count + matcher->loading.count == 0;
}

static uint64_t free_old_orphans(struct matcher *matcher)
{
    const struct lane *oldest;
    while ((oldest = roster_first(&matcher->orphans)) != NULL &&
           oldest->orphaned_ms + ORPHAN_MS <= matcher->now_ms) {
        lane_free(roster_take(&matcher->orphans));
    }
    return oldest == NULL ? DEADLINE_NEVER : oldest->orphaned_ms + ORPHAN_MS;
}

static uint64_t work_due_ms(const struct matcher *matcher)
{
    if (matcher->loading.count > 0) {
        return matcher->now_ms;
    }
    return matcher->serving.count > 0 ? MAX(matcher->now_ms, meter_free_ms(&matcher->meter))
                                      : DEADLINE_NEVER;
}

static uint64_t step(void *self, struct moment now)
{
    struct matcher *matcher = self;
    matcher->now_ms = now.steady_ms;
    bool may_serve =
        matcher->serving.count > 0 && meter_allowance(&matcher->meter, now.steady_ms) > 0;
    if (matcher->loading.count > 0 && (!may_serve || ++matcher->turn_count % TURNS_PER_LOAD == 0)) {
        lane_work(roster_take(&matcher->loading));
    } else if (may_serve) {
        lane_work(roster_take(&matcher->serving));
    }
    uint64_t orphan_ms = free_old_orphans(matcher);
    uint64_t tick_ms = links_step(matcher->links, now.steady_ms);
    return MIN(work_due_ms(matcher), MIN(orphan_ms, tick_ms));
}

struct core matcher_core(struct matcher *matcher)
{
    return (struct core){matcher, matcher->links, step, is_idle};
}

uint64_t matcher_filters_held(const struct matcher *matcher)
{
    uint64_t filters = 0;
    size_t place = 0;
    for (struct lane *lane; (lane = map_next(&matcher->lanes, &place)) != NULL;) {
        filters += subscriptions_held(sieve_subscriptions(lane->sieve));
    }
    return filters;
}

uint64_t matcher_events_examined(const struct matcher *matcher)
{
    return matcher->events_examined;
}

uint64_t matcher_matching_ns(const struct matcher *matcher)
{
    return matcher->meter.cpu_ns;
}

void matcher_sample(struct matcher *matcher, struct sample *sample)
{
    meter_read(&matcher->meter, LAYER_MATCHERS, sample);
    size_t place = 0;
    for (const struct lane *lane; (lane = map_next(&matcher->lanes, &place)) != NULL;) {
        sample->has_work |= lane->leader != NULL;
        sample->is_loading |= lane->leader != NULL && lane->pass == 0;
    }
}

bool matcher_has_guests(const struct matcher *matcher)
{
    size_t place = 0;
    for (const struct lane *lane; (lane = map_next(&matcher->lanes, &place)) != NULL;) {
        if (lane->leader != NULL && link_peer(lane->leader) != PEER_SELF) {
            return true;
        }
    }
    return false;
}
