#include "sequencer/sequencer.h"

#include "proto/base/must.h"
#include "sequencer/assembly.h"
#include "sequencer/catch_up.h"
#include "sequencer/feed.h"
#include "sequencer/relay.h"
#include "sequencer/scoring.h"

enum {
    REPORT_EVERY_MS = 1000,
    SCORE_WITHIN_MS = 100,
    TICK_MS_MAX = 250
};

/* The token shows that the stream's leader has let the client subscribe. Its key may have lost the
 * right since. */
static enum status check_right(const struct sequencer *sequencer, const struct link *link,
                               struct name stream, struct error *error)
{
    const struct guard *guard = &sequencer->config.cluster->config.guard;
    return guard->permits(guard->host, link_peer(link), RIGHT_SUBSCRIBE, name_bytes(&stream))
               ? STATUS_OK
               : FAIL(error, STATUS_DENIED, "this key lacks the right subscribe over stream '%s'",
                      stream.text);
}

static enum status attach_to_unit(struct sequencer *sequencer, struct link *link,
                                  const Wire__Attach *attach, struct error *error)
{
    struct bytes claimed = bytes_from_wire(attach->stream);
    enum status status;
    if (attach->relay != 0) {
        return (status = stream_name_check(claimed, error)) == STATUS_OK &&
                       (status = check_right(sequencer, link, name_of_bytes(claimed), error)) ==
                           STATUS_OK
                   ? relay_begin(sequencer, link, attach, error)
                   : status;
    }
    const struct feed *feed = map_get(&sequencer->feeds, attach->feed);
    struct unit *unit = feed == NULL ? NULL : map_get(&feed->units, attach->subscriber);
    bool is_relayed = link_trusted_role(link) == ROLE_SEQUENCER;
    if (unit == NULL || unit->token != attach->token ||
        (is_relayed && !bytes_equal(claimed, name_bytes(&feed->effort.stream)))) {
        return FAIL(error, STATUS_UNAVAILABLE, "the subscriber is not placed here");
    }
    status = is_relayed ? STATUS_OK : check_right(sequencer, link, feed->effort.stream, error);
    return status == STATUS_OK ? unit->taker->attach(unit->self, link, attach, error) : status;
}

static enum status accept_link(void *core, struct link *link, const struct message *message,
                               struct error *error)
{
    const Wire__Message *envelope = message->envelope;
    enum role role = link_trusted_role(link);
    if (envelope->body_case == WIRE__MESSAGE__BODY_ATTACH) {
        return attach_to_unit(core, link, envelope->attach, error);
    }
    if (envelope->body_case == WIRE__MESSAGE__BODY_OPEN_FEED && role == ROLE_BROKER) {
        return feed_accept(core, link, envelope->open_feed, error);
    }
    if (envelope->body_case == WIRE__MESSAGE__BODY_OPEN_SOURCE && role == ROLE_MATCHER) {
        return assembly_accept(core, link, envelope->open_source, error);
    }
    return link_refuse(message, error);
}

struct sequencer *sequencer_new(const struct sequencer_config *config)
{
    struct sequencer *sequencer = must_allocate(sizeof *sequencer);
    sequencer->config = *config;
    sequencer->meter = config->meter;
    sequencer->graphs.bytes_max = config->settings.node_queue_bytes;
    sequencer->report_ms = sequencer->score_ms = sequencer->tick_ms = DEADLINE_NEVER;
    sequencer->random.state = random_next(&config->cluster->random);
    sequencer->links = cluster_links_new(config->cluster, ROLE_SEQUENCER, config->connections_max,
                                         accept_link, sequencer);
    return sequencer;
}

void sequencer_free(struct sequencer *sequencer)
{
    if (sequencer == NULL) {
        return;
    }
    links_mute(sequencer->links);
    for (struct feed *feed; (feed = map_next(&sequencer->feeds, &(size_t){0})) != NULL;) {
        feed_free(feed, NULL);
    }
    relays_free(sequencer);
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
    uint64_t held_ms = assembly_step(sequencer);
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
    if (is_due(sequencer, sequencer->scored.count > 0, SCORE_WITHIN_MS, &sequencer->score_ms)) {
        while (sequencer->scored.count > 0) {
            scoring_tell_broker(roster_first(&sequencer->scored));
        }
    }
    if (sequencer->next_step.count > 0 || sequencer->laggards.count > 0) {
        return now.steady_ms;
    }
    uint64_t telling_ms = MIN(sequencer->report_ms, sequencer->score_ms);
    return MIN(MIN(links_ms, held_ms), MIN(telling_ms, sequencer->tick_ms));
}

static bool is_idle(const void *self)
{
    const struct sequencer *sequencer = self;
    return sequencer->queued.count == 0 && sequencer->chunks_held == 0 &&
           sequencer->tasks_out == 0 && sequencer->next_step.count == 0 &&
           sequencer->held_back.count == 0;
}

struct core sequencer_core(struct sequencer *sequencer)
{
    return (struct core){sequencer, sequencer->links, step, is_idle};
}

bool sequencer_has_guests(const struct sequencer *sequencer)
{
    size_t place = 0;
    for (const struct feed *feed; (feed = map_next(&sequencer->feeds, &place)) != NULL;) {
        if (link_peer(feed->broker) != PEER_SELF) {
            return true;
        }
    }
    return false;
}

size_t sequencer_unit_count(const struct sequencer *sequencer)
{
    size_t count = 0;
    size_t place = 0;
    for (const struct feed *feed; (feed = map_next(&sequencer->feeds, &place)) != NULL;) {
        count += feed->units.count;
    }
    return count;
}

void sequencer_sample(struct sequencer *sequencer, struct sample *sample)
{
    meter_read(&sequencer->meter, LAYER_SEQUENCERS, sample);
    sample->has_work |= sequencer->feeds.count > 0;
}
