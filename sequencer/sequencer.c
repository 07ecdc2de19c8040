#include "sequencer/sequencer.h"

#include "proto/base/must.h"
#include "sequencer/catch_up.h"
#include "sequencer/feed.h"
#include "sequencer/group.h"
#include "sequencer/lockstep.h"
#include "sequencer/pipeline.h"
#include "sequencer/unit.h"

#define PARTS_CREDIT_BYTES (4 * MIB)

enum {
    REPORT_EVERY_MS = 1000,
    TICK_MS_MAX = 250
};

static struct unit *find_unit(const struct sequencer *sequencer, uint64_t stream, uint64_t id)
{
    const struct feed *feed = map_get(&sequencer->feeds, stream);
    return feed == NULL ? NULL : map_get(&feed->units, id);
}

static void drop_feed(struct sequencer *sequencer, const Wire__Drop *drop)
{
    struct feed *feed = map_get(&sequencer->feeds, drop->stream);
    if (feed != NULL) {
        struct error reason;
        wire_read_failure(drop->reason, &reason);
        map_remove(&sequencer->feeds, drop->stream);
        feed_free(feed, &reason);
    }
}

static void remove_unit(struct unit *unit)
{
    static const struct error reason = {STATUS_UNAVAILABLE, "the broker has moved the subscriber"};
    if (unit != NULL) {
        unit_remove(unit, &reason);
    }
}

static void place_unit(struct sequencer *sequencer, const Wire__Place *place)
{
    struct feed *feed = must_have(map_get(&sequencer->feeds, place->stream));
    struct unit *unit = map_get(&feed->units, place->subscriber);
    if (unit != NULL && place->is_group) {
        return;
    }
    remove_unit(unit);
    unit = unit_new(feed, place);
    if (place->is_group) {
        group_begin(unit, bytes_from_wire(place->key));
    } else if (place->set.len > 0) {
        lockstep_begin(unit, bytes_from_wire(place->set));
    } else {
        pipeline_begin(unit);
    }
}

static enum status attach_to_unit(struct sequencer *sequencer, struct link *link,
                                  const Wire__Attach *attach, struct error *error)
{
    struct unit *unit = find_unit(sequencer, attach->stream, attach->subscriber);
    if (unit == NULL || unit->token != attach->token) {
        return FAIL(error, STATUS_UNAVAILABLE, "the subscriber is not placed here");
    }
    return unit->taker->attach(unit->self, link, attach, error);
}

static enum status receive_from_broker(void *owner, const struct message *message,
                                       struct error *error)
{
    struct sequencer *sequencer = owner;
    const Wire__Message *envelope = message->envelope;
    struct unit *unit;
    switch (envelope->body_case) {
    case WIRE__MESSAGE__BODY_PASS:
        feed_begin_pass(sequencer, envelope->pass);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_DROP:
        drop_feed(sequencer, envelope->drop);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_PLACE:
        place_unit(sequencer, envelope->place);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_REMOVE:
        remove_unit(find_unit(sequencer, envelope->remove->stream, envelope->remove->subscriber));
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_RECORDS:
        unit = find_unit(sequencer, envelope->records->ticket->stream,
                         envelope->records->ticket->subscriber);
        if (unit != NULL) {
            catch_up_take_records(unit, envelope->records, message->bulk);
        }
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_LOADED:
        unit = find_unit(sequencer, envelope->loaded->ticket->stream,
                         envelope->loaded->ticket->subscriber);
        if (unit != NULL) {
            catch_up_take_filters(unit, envelope->loaded);
        }
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_BURIED:
        unit = find_unit(sequencer, envelope->buried->bury->stream,
                         envelope->buried->bury->subscriber);
        if (unit != NULL) {
            group_take_burial(unit, envelope->buried);
        }
        return STATUS_OK;
    default:
        return link_refuse(message, error);
    }
}

static enum status receive_from_matcher(void *owner, const struct message *message,
                                        struct error *error)
{
    struct sequencer *sequencer = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_PART) {
        return link_refuse(message, error);
    }
    link_release(sequencer->matcher, message->cost);
    const Wire__Part *part = message->envelope->part;
    struct feed *feed = map_get(&sequencer->feeds, part->stream);
    return feed == NULL ? STATUS_OK : feed_take_part(feed, part, message->bulk.bytes, error);
}

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    static const struct link_handler broker = {receive_from_broker, NULL, core_link_ended};
    static const struct link_handler matcher = {receive_from_matcher, NULL, core_link_ended};
    struct sequencer *sequencer = core;
    if (link_trusted_role(link) == ROLE_BROKER) {
        sequencer->broker = link;
        link_adopt(link, &broker, sequencer, 0);
    } else if (link_trusted_role(link) == ROLE_MATCHER) {
        sequencer->matcher = link;
        link_adopt(link, &matcher, sequencer, PARTS_CREDIT_BYTES);
    } else if (message->envelope->body_case == WIRE__MESSAGE__BODY_ATTACH) {
        return attach_to_unit(sequencer, link, message->envelope->attach, error);
    } else {
        return link_refuse(message, error);
    }
    return STATUS_OK;
}

struct sequencer *sequencer_new(const struct sequencer_config *config)
{
    struct sequencer *sequencer = must_allocate(sizeof *sequencer);
    sequencer->config = *config;
    sequencer->graphs.bytes_max = config->settings.node_queue_bytes;
    sequencer->report_ms = sequencer->tick_ms = DEADLINE_NEVER;
    sequencer->random.state = config->core.seed;
    sequencer->links =
        core_links_new(ROLE_SEQUENCER, config->core.outlet, random_next(&sequencer->random),
                       config->connections_max, accept_link, sequencer);
    return sequencer;
}

void sequencer_free(struct sequencer *sequencer)
{
    if (sequencer == NULL) {
        return;
    }
    size_t place = 0;
    for (struct feed *feed; (feed = map_next(&sequencer->feeds, &place)) != NULL;) {
        feed_free(feed, NULL);
    }
    map_release(&sequencer->feeds);
    links_free(sequencer->links);
    free(sequencer);
}

/* Whether work that has waited for `period_ms` is due. `*due_ms` is when it will be, or never. */
static bool is_due(const struct sequencer *sequencer, bool has_work, uint64_t period_ms,
                   uint64_t *due_ms)
{
    bool has_come = has_work && sequencer->now_ms >= *due_ms;
    *due_ms = has_work && !has_come ? MIN(*due_ms, sequencer->now_ms + period_ms) : DEADLINE_NEVER;
    return has_come;
}

/* Those that are asked for meanwhile are left for the next time. */
static void run_chores(struct roster *chores)
{
    for (size_t left = chores->count; left > 0 && chores->count > 0; left--) {
        struct chore *chore = roster_take(chores);
        chore->run(chore->owner);
    }
}

static uint64_t step(void *self, struct moment now)
{
    struct sequencer *sequencer = self;
    sequencer->now_ms = now.steady_ms;
    uint64_t links_ms = links_step(sequencer->links, now.steady_ms);
    if (is_due(sequencer, sequencer->advanced.count > 0, REPORT_EVERY_MS, &sequencer->report_ms)) {
        for (struct feed *feed; (feed = roster_take(&sequencer->advanced)) != NULL;) {
            feed_report_progress(feed);
        }
    }
    run_chores(&sequencer->next_step);
    catch_up_step(sequencer);
    uint64_t tick_ms = MIN(sequencer->config.settings.ack_timeout_ms / 4 + 1, TICK_MS_MAX);
    while (is_due(sequencer, sequencer->next_tick.count > 0, tick_ms, &sequencer->tick_ms)) {
        run_chores(&sequencer->next_tick);
    }
    if (sequencer->next_step.count > 0 || sequencer->laggards.count > 0) {
        return now.steady_ms;
    }
    return MIN(links_ms, MIN(sequencer->report_ms, sequencer->tick_ms));
}

static bool is_idle(const void *self)
{
    const struct sequencer *sequencer = self;
    return sequencer->queued.count == 0 && sequencer->chunks_held == 0 &&
           sequencer->tasks_out == 0 && sequencer->next_step.count == 0;
}

struct core sequencer_core(struct sequencer *sequencer)
{
    return (struct core){sequencer, sequencer->links, step, is_idle};
}
