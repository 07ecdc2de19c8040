#include "sequencer/sequencer.h"

#include "proto/base/must.h"
#include "sequencer/catch_up.h"
#include "sequencer/feed.h"
#include "sequencer/unit.h"

#define PARTS_CREDIT_BYTES (4 * MIB)

enum {
    REPORT_EVERY_MS = 1000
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
    if (unit != NULL) {
        struct error reason;
        error_set(&reason, STATUS_UNAVAILABLE, "the broker has ended the subscriber");
        map_remove(&unit->feed->units, unit->id);
        unit_free(unit, &reason);
    }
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
        unit_place(must_have(map_get(&sequencer->feeds, envelope->place->stream)), envelope->place);
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_REMOVE:
        remove_unit(find_unit(sequencer, envelope->remove->stream, envelope->remove->subscriber));
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_RECORDS:
        unit = find_unit(sequencer, envelope->records->stream, envelope->records->subscriber);
        if (unit != NULL) {
            catch_up_take_records(unit, envelope->records, message->bulk);
        }
        return STATUS_OK;
    case WIRE__MESSAGE__BODY_LOADED:
        unit = find_unit(sequencer, envelope->loaded->stream, envelope->loaded->subscriber);
        if (unit != NULL) {
            catch_up_take_filters(unit, envelope->loaded);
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
        const Wire__Attach *attach = message->envelope->attach;
        return unit_attach(find_unit(sequencer, attach->stream, attach->subscriber), link, attach,
                           error);
    } else {
        return link_refuse(message, error);
    }
    return STATUS_OK;
}

struct sequencer *sequencer_new(const struct sequencer_config *config)
{
    struct sequencer *sequencer = must_allocate(sizeof *sequencer);
    sequencer->config = *config;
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

/* Returns when to report next. */
static uint64_t report_progress(struct sequencer *sequencer, uint64_t now_ms)
{
    if (sequencer->advanced.count == 0) {
        sequencer->report_ms = 0;
        return DEADLINE_NEVER;
    }
    if (sequencer->report_ms == 0) {
        sequencer->report_ms = now_ms + REPORT_EVERY_MS;
    }
    if (now_ms < sequencer->report_ms) {
        return sequencer->report_ms;
    }
    for (struct feed *feed; (feed = roster_take(&sequencer->advanced)) != NULL;) {
        feed_report_progress(feed);
    }
    sequencer->report_ms = 0;
    return DEADLINE_NEVER;
}

static uint64_t step(void *self, struct moment now)
{
    struct sequencer *sequencer = self;
    uint64_t tick_ms = links_step(sequencer->links, now.steady_ms);
    for (struct unit *unit; (unit = roster_take(&sequencer->ready)) != NULL;) {
        unit_send(unit);
    }
    uint64_t report_ms = report_progress(sequencer, now.steady_ms);
    if (sequencer->laggards.count > 0) {
        catch_up_step(sequencer);
    }
    return sequencer->laggards.count > 0 ? now.steady_ms : MIN(tick_ms, report_ms);
}

static bool is_idle(const void *self)
{
    const struct sequencer *sequencer = self;
    return sequencer->queued.count == 0 && sequencer->chunks_held == 0;
}

struct core sequencer_core(struct sequencer *sequencer)
{
    return (struct core){sequencer, sequencer->links, step, is_idle};
}
