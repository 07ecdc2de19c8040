#include "broker/replica/amendment.h"

#include "broker/cursors.h"
#include "broker/pass/pass.h"
#include "broker/replica/follower.h"
#include "broker/replica/lead.h"
#include "broker/replica/steward.h"
#include "broker/stream.h"

enum {
    FROZEN_MS = 600,  /* The longest that a handover may hold up commits... */
    DRAINED_MS = 300, /* ...and of that, what the pass may take. */
    TRY_AGAIN_MS = 2000,
    HUNG_TIMEOUTS = 10 /* After so many node timeouts over one write, another broker is to lead. */
};

uint64_t amendment_score(const char *stream, uint64_t disk)
{
    return hash_bytes(bytes_from_text(stream), disk);
}

uint64_t amendment_replicas(const struct broker *broker, const Wire__Settings *settings)
{
    return MIN(settings->replicas != 0 ? settings->replicas : broker->config.settings.replicas,
               (uint64_t)REPLICAS_MAX);
}

const struct site *amendment_find_site(const struct stream *stream, uint64_t disk)
{
    const struct site *site = cluster_find_disk(stream->broker->cluster, disk);
    return site != NULL && site->is_alive ? site : NULL;
}

static bool serves(const struct stream *stream, uint64_t disk)
{
    const struct site *site = amendment_find_site(stream, disk);
    return site != NULL && site_serves(site, ROLE_BROKER);
}

static bool is_healthy_member(const struct charter *charter, const struct follower *follower)
{
    return charter_has_in_sync(charter, follower->disk, follower->copy) &&
           !follower_is_failing(follower);
}

/* A broker that restarts should find its copies, unless it has come back with another disk. */
static bool is_expected_back(struct stream *stream, const struct follower *follower)
{
    return follower->address.text[0] != '\0' &&
           !cluster_has_lost_disk(stream->broker->cluster, follower->disk,
                                  address_hash(&follower->address)) &&
           !stream_is_time(stream, follower->alive_ms + stream->broker->config.settings.replace_ms);
}

static bool is_listed(const struct site *site)
{
    return site_has_role(site, ROLE_BROKER) && site->is_registered &&
           site->state != WIRE__STATE__STATE_DRAINING &&
           !cluster_has_lost_disk(site->cluster, site->disk, address_hash(&site->address));
}

static void offer_newcomers(const struct stream *stream, const struct charter *charter,
                            bool takes_listed, struct ranking *wanted)
{
    const struct cluster *cluster = stream->broker->cluster;
    for (size_t i = 0; i < cluster->sites.count; i++) {
        const struct site *site = cluster->sites.items[i];
        if ((takes_listed ? is_listed(site) : site_serves(site, ROLE_BROKER)) &&
            !charter_has_replica(charter, site->disk)) {
            ranking_offer(wanted, site->disk, site->is_alive,
                          amendment_score(stream->name, site->disk));
        }
    }
}

void amendment_enlist(const struct stream *stream, struct charter *charter)
{
    struct ranking others = {.count_max =
                                 amendment_replicas(stream->broker, &charter->settings) - 1};
    offer_newcomers(stream, charter, true, &others);
    for (size_t i = 0; i < others.count; i++) {
        charter_add_replica(charter, others.best[i].id);
    }
    charter->minimum = (uint32_t)(charter->replica_count + 1) / 2;
}

/* False if a replica is away, since the choice then also depends on the time. */
static bool choose_disks(struct stream *stream, const struct charter *charter,
                         struct ranking *wanted)
{
    bool is_lasting = true;
    size_t alive = 0;
    for (size_t i = 0; i < charter->in_sync_count; i++) {
        alive += charter->in_sync[i].id != 0 &&
                 amendment_find_site(stream, charter->in_sync[i].disk) != NULL;
    }
    for (size_t i = 0; i < charter->replica_count; i++) {
        uint64_t disk = charter->replicas[i];
        const struct site *site = amendment_find_site(stream, disk);
        const struct follower *follower = lead_find_follower(stream->replica.lead, disk);
        bool stays = site != NULL ? site->state != WIRE__STATE__STATE_DRAINING
                                  : alive >= charter->minimum && is_expected_back(stream, follower);
        ranking_offer(wanted, disk, stays,
                      amendment_score(stream->name, disk) >> (stays || site != NULL ? 0 : 32));
        is_lasting &= site != NULL;
    }
    offer_newcomers(stream, charter, false, wanted);
    return is_lasting;
}

/* A stream is woken for every batch, and the brokers seldom change. */
static const struct ranking *rank_brokers(struct stream *stream, const struct charter *charter,
                                          size_t replicas)
{
    struct lead *lead = stream->replica.lead;
    uint64_t generation = stream->broker->cluster->generation;
    if (lead->ranked_generation != generation || lead->wanted.count_max != replicas) {
        lead->wanted = (struct ranking){.count_max = replicas};
        lead->ranked_generation = choose_disks(stream, charter, &lead->wanted) ? generation : 0;
    }
    return &lead->wanted;
}

/* One that is close is waited for, since under load it would never quite catch up. */
static void add_joiners(struct stream *stream, struct charter *next)
{
    const struct lead *lead = stream->replica.lead;
    uint64_t committed = stream->log.committed.position;
    for (size_t i = 0; i < lead->follower_count; i++) {
        struct follower *follower = lead->followers[i];
        struct copy copy = {.disk = follower->disk,
                            .id = follower->copy,
                            .address = address_hash(&follower->address)};
        bool is_wanted =
            serves(stream, follower->disk) || charter_count_sound(next) < next->minimum;
        follower->is_joining = !charter_has_in_sync(next, copy.disk, copy.id) && is_wanted &&
                               follower->stage == FOLLOWER_FED && !follower_is_failing(follower) &&
                               follower->held > 0 && follower->sent.position >= committed;
        if (follower->is_joining && follower->held >= MAX(committed, lead->epoch_end) &&
            stream->broker->cluster->is_reachable) {
            follower->was_proposed = true;
            charter_add_in_sync(next, copy);
        }
    }
}

/* One that has owned to a loss does not count towards the minimum, but is kept until that is met.
 */
static bool can_spare(const struct charter *charter, const struct copy *member)
{
    return member != NULL && charter_count_sound(charter) >= charter->minimum + (member->id != 0);
}

static void drop_members(struct stream *stream, const struct ranking *wanted, struct charter *next)
{
    const struct lead *lead = stream->replica.lead;
    bool has_moved = true;
    for (size_t i = 0; i < wanted->count; i++) {
        has_moved &=
            !wanted->best[i].is_preferred || charter_find_in_sync(next, wanted->best[i].id) != NULL;
    }
    /* Those that hold up commits go first. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < lead->follower_count; i++) {
            const struct follower *follower = lead->followers[i];
            const struct site *site = amendment_find_site(stream, follower->disk);
            const struct copy *member = charter_find_in_sync(next, follower->disk);
            bool is_failing =
                follower_is_failing(follower) ||
                (member != NULL &&
                 (member->id == 0 || (follower->copy != 0 && member->id != follower->copy)));
            bool is_surplus = (site != NULL && site->state == WIRE__STATE__STATE_LEAVING) ||
                              (has_moved && ranking_find(wanted, follower->disk) == wanted->count);
            if ((round == 0 ? is_failing : is_surplus) && can_spare(next, member)) {
                charter_drop_in_sync(next, follower->disk);
            }
        }
    }
}

static void amend(struct stream *stream, const struct charter *charter,
                  const struct ranking *wanted, struct charter *next)
{
    add_joiners(stream, next);

    /* A stream that has events goes on while they are copied. */
    size_t may_ask =
        stream->log.end.events == 0 ? REPLICAS_MAX : MAX(next->minimum, charter_count_sound(next));
    next->minimum = (uint32_t)MIN((wanted->count + 1) / 2, may_ask);
    drop_members(stream, wanted, next);
    next->replica_count = 0;
    for (size_t i = 0; i < next->in_sync_count; i++) {
        charter_add_replica(next, next->in_sync[i].disk);
    }
    for (size_t i = 0; i < wanted->count; i++) {
        charter_add_replica(next, wanted->best[i].id);
    }
    /* While too few are in sync, no copy is spared, however far behind. */
    for (size_t i = 0; i < charter->replica_count && charter_count_sound(next) < next->minimum;
         i++) {
        charter_add_replica(next, charter->replicas[i]);
    }
}

/* NULL if we are the one to lead. A stream that has only just changed is left in peace. */
static const struct site *choose_heir(struct stream *stream, const struct charter *charter,
                                      const struct ranking *wanted)
{
    const struct site *self = stream->broker->cluster->self;
    const struct lead *lead = stream->replica.lead;
    uint64_t hung_ms = stream->writer.busy_ms + HUNG_TIMEOUTS * stream_node_timeout_ms(stream);
    bool must_go = self->state != WIRE__STATE__STATE_SERVING ||
                   (stream->writer.is_busy && stream_is_time(stream, hung_ms));
    for (size_t i = 0; i < wanted->count && (must_go || wanted->best[i].id != self->disk); i++) {
        const struct follower *follower = lead_find_follower(lead, wanted->best[i].id);
        const struct site *site = amendment_find_site(stream, wanted->best[i].id);
        if (follower != NULL && is_healthy_member(charter, follower) &&
            follower->stage == FOLLOWER_FED && serves(stream, follower->disk) &&
            (must_go ||
             (site->is_settled &&
              stream_is_time(stream, lead->changed_ms + 2 * stream_node_timeout_ms(stream))))) {
            return site;
        }
    }
    return NULL;
}

static void hand_over(struct stream *stream, const struct charter *charter, const struct site *heir)
{
    struct lead *lead = stream->replica.lead;
    uint64_t now_ms = stream->broker->now.steady_ms;
    if (!lead->is_frozen) {
        if (!pass_is_settled(stream) || !stream_is_time(stream, lead->thaw_ms)) {
            return;
        }
        cursors_flush(stream);
        lead->is_frozen = true;
        lead->frozen_end = stream->log.end;
        lead->thaw_ms = now_ms + FROZEN_MS;
    }
    if (stream_is_time(stream, lead->thaw_ms)) {
        lead->is_frozen = false;
        lead->thaw_ms = now_ms + TRY_AGAIN_MS;
        stream_is_time(stream, lead->thaw_ms);
    } else if (pass_done(stream).bytes >= lead->frozen_end.bytes ||
               stream_is_time(stream, lead->thaw_ms - FROZEN_MS + DRAINED_MS)) {
        struct charter next = *charter;
        steward_name_leader(&next, heir);
        steward_propose(stream, &next);
    }
}

void amendment_advance(struct stream *stream, const struct charter *charter)
{
    struct lead *lead = stream->replica.lead;
    bool has_proposed = false;
    for (size_t i = 0; i < lead->follower_count; i++) {
        if (lead->followers[i]->shows_our_loss) {
            stream_stop(stream,
                        &(struct error){STATUS_DAMAGED,
                                        "our copy lacks records that another has committed"});
            return;
        }
        has_proposed |= lead->followers[i]->was_proposed;
    }
    struct charter next = *charter;
    next.settings = stream->replica.has_wish ? stream->replica.wish : charter->settings;
    const struct ranking *wanted =
        rank_brokers(stream, charter, amendment_replicas(stream->broker, &next.settings));
    amend(stream, charter, wanted, &next);

    /* Only a new revision shows that a joiner which was once asked for has not been added. */
    bool changes = has_proposed || !charter_equals(&next, charter);
    const struct site *heir = changes || !stream->is_open || !stream->broker->cluster->is_reachable
                                  ? NULL
                                  : choose_heir(stream, charter, wanted);
    if (heir != NULL) {
        hand_over(stream, charter, heir);
    } else {
        lead->is_frozen = false;
    }
    if (changes) {
        steward_propose(stream, &next);
    }
}
