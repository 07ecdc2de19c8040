#include "matcher/matcher.h"

#include "matcher/lane.h"
#include "proto/base/map.h"
#include "proto/base/must.h"
#include "proto/base/random.h"

#define WINDOWS_CREDIT_BYTES (8 * MIB)

struct matcher {
    struct links *links;
    struct link *broker;
    struct link *sequencer;
    struct random random;
    struct map lanes;
    struct roster busy;
    uint64_t events_examined;
};

static void drop_lane(struct matcher *matcher, uint64_t stream)
{
    struct lane *lane = map_get(&matcher->lanes, stream);
    if (lane != NULL) {
        map_remove(&matcher->lanes, stream);
        roster_leave(&matcher->busy, &lane->busy_place);
        link_release(matcher->broker, lane_free(lane));
    }
}

static void begin_pass(struct matcher *matcher, const Wire__Pass *pass)
{
    drop_lane(matcher, pass->stream);
    MUST(map_put(&matcher->lanes, pass->stream, lane_new(pass, random_next(&matcher->random))));
}

static enum status receive_window(struct matcher *matcher, const struct message *message,
                                  struct error *error)
{
    struct lane *lane = map_get(&matcher->lanes, message->envelope->window->stream);
    if (lane == NULL || lane->pass != message->envelope->window->pass) {
        link_release(matcher->broker, message->cost);
        return STATUS_OK;
    }
    roster_join(&matcher->busy, &lane->busy_place, lane);
    return lane_queue(lane, message, error);
}

static void send_sample(struct matcher *matcher)
{
    uint64_t filters = 0;
    size_t place = 0;
    for (struct lane *lane; (lane = map_next(&matcher->lanes, &place)) != NULL;) {
        filters += subscriptions_held(sieve_subscriptions(lane->sieve));
    }
    link_send(matcher->broker, ENVELOPE(SAMPLE, Sample, sample, .filters = filters,
                                        .events = matcher->events_examined));
}

static enum status receive_from_broker(void *owner, const struct message *message,
                                       struct error *error)
{
    struct matcher *matcher = owner;
    switch (message->envelope->body_case) {
    case WIRE__MESSAGE__BODY_WINDOW:
        return receive_window(matcher, message, error);
    case WIRE__MESSAGE__BODY_PASS:
        begin_pass(matcher, message->envelope->pass);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_DROP:
        drop_lane(matcher, message->envelope->drop->stream);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_PROBE:
        send_sample(matcher);
        return STATUS_OK;
    default:
        return link_refuse(message, error);
    }
}

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    static const struct link_handler handler = {receive_from_broker, NULL, core_link_ended};
    struct matcher *matcher = core;
    if (link_trusted_role(link) != ROLE_BROKER) {
        return link_refuse(message, error);
    }
    matcher->broker = link;
    link_adopt(link, &handler, matcher, WINDOWS_CREDIT_BYTES);
    return STATUS_OK;
}

struct matcher *matcher_new(const struct core_config *config)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, core_link_ended};
    struct matcher *matcher = must_allocate(sizeof *matcher);
    matcher->random.state = config->seed;
    matcher->links = core_links_new(ROLE_MATCHER, config->outlet, random_next(&matcher->random),
                                    SIZE_MAX, accept_link, matcher);
    matcher->sequencer = core_join(matcher->links, ROLE_SEQUENCER, &handler, matcher);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    if (matcher == NULL) {
        return;
    }
    size_t place = 0;
    for (struct lane *lane; (lane = map_next(&matcher->lanes, &place)) != NULL;) {
        lane_free(lane);
    }
    map_release(&matcher->lanes);
    links_free(matcher->links);
    free(matcher);
}

static bool can_work(const struct matcher *matcher)
{
    return matcher->busy.count > 0 && link_has_credit(matcher->sequencer);
}

static uint64_t step(void *self, struct moment now)
{
    struct matcher *matcher = self;
    if (can_work(matcher)) {
        struct lane *lane = roster_take(&matcher->busy);
        matcher->events_examined += lane_work(lane, matcher->broker, matcher->sequencer);
        if (lane_has_work(lane)) {
            roster_join(&matcher->busy, &lane->busy_place, lane);
        }
    }
    uint64_t deadline_ms = links_step(matcher->links, now.steady_ms);
    return can_work(matcher) ? now.steady_ms : deadline_ms;
}

static bool is_idle(const void *self)
{
    const struct matcher *matcher = self;
    return matcher->busy.count == 0;
}

struct core matcher_core(struct matcher *matcher)
{
    return (struct core){matcher, matcher->links, step, is_idle};
}
