#include "broker/replica/steward.h"

#include "broker/replica/amendment.h"
#include "broker/replica/following.h"
#include "broker/replica/lead.h"
#include "broker/request.h"
#include "broker/stream.h"
#include "broker/writer.h"

enum {
    PROPOSE_AGAIN_MS = 300
};

static const struct site *self_of(const struct stream *stream)
{
    return stream->broker->cluster->self;
}

static struct copy own_copy(const struct stream *stream)
{
    return (struct copy){.disk = self_of(stream)->disk,
                         .id = stream->replica.id,
                         .address = address_hash(&self_of(stream)->address)};
}

static bool is_in_sync(const struct stream *stream, const struct charter *charter)
{
    return charter_has_in_sync(charter, self_of(stream)->disk, stream->replica.id);
}

void steward_propose(struct stream *stream, const struct charter *wanted)
{
    struct replica *replica = &stream->replica;
    if (replica->proposed_revision != wanted->revision ||
        stream_is_time(stream, replica->propose_ms)) {
        replica->proposed_revision = wanted->revision;
        replica->propose_ms = stream->broker->now.steady_ms + PROPOSE_AGAIN_MS;
        stream_is_time(stream, replica->propose_ms);
        cluster_propose(stream->broker->cluster, STORE_PUT, wanted, 0);
    }
}

struct stream *steward_make_copy(struct broker *broker, const struct charter *charter)
{
    struct stream *stream =
        stream_new(broker, name_bytes(&charter->stream), charter->settings.storage);
    stream->settings = stream->writer.wanted = charter->settings;
    stream->log.incarnation = charter->incarnation;
    stream->replica.is_chartered = stream->writer.wants_settings_file =
        stream->writer.wants_copy_file = true;
    return stream;
}

void steward_find_missing(struct broker *broker, const char *name)
{
    const struct charter *charter = cluster_charter(broker->cluster, bytes_from_text(name));
    if (charter != NULL && charter_find_in_sync(charter, broker->cluster->self->disk) != NULL &&
        stream_find(broker, bytes_from_text(name)) == NULL) {
        struct stream *stream = steward_make_copy(broker, charter);
        if (!stream_is_in_memory(stream)) {
            stream_stop(stream, &(struct error){STATUS_DAMAGED, "its folder is missing"});
        }
    }
}

/* A copy is set aside if it may hold what no other has: it has stopped, and so cannot be compared,
 * or it is newer than what etcd says at our start, as after etcd is restored from a backup. */
static void remove_copy(struct stream *stream, const char *cause)
{
    const struct charter *charter = stream_charter(stream);
    bool is_newer = charter == NULL || charter->incarnation != stream->log.incarnation ||
                    charter->epoch < stream->log.end.epoch;
    stream->writer.sets_aside =
        !stream_is_in_memory(stream) &&
        (stream->state == STREAM_STOPPED ||
         (stream->replica.seen_epoch == 0 && is_newer && stream->log.end.position > 0));
    struct error notice;
    error_set(&notice, STATUS_OK, "%s: %s",
              stream->writer.sets_aside ? "setting our copy aside" : "removing our copy", cause);
    if (stream->log.end.position > 0 || stream->writer.sets_aside) {
        stream_notify(stream, stream->writer.sets_aside ? SEVERITY_WARNING : SEVERITY_INFO,
                      notice.message);
    }
    lead_end(stream);
    following_end(stream, NULL);
    stream_delete(stream);
}

void steward_discard(struct stream *stream, const char *cause)
{
    const struct charter *charter = stream_charter(stream);
    if (charter == NULL || !stream->replica.is_chartered) {
        return;
    }
    if (charter_find_in_sync(charter, self_of(stream)->disk) == NULL) {
        remove_copy(stream, cause);
    } else if (stream->state == STREAM_SERVING) {
        struct error problem;
        error_set(&problem, STATUS_DAMAGED, "%s", cause);
        stream_stop(stream, &problem);
    }
}

void steward_name_leader(struct charter *charter, const struct site *site)
{
    charter->epoch++;
    charter->leader = site->id;
    charter->leader_disk = site->disk;
    charter->may_have_lost = false;
}

static void adopt(struct stream *stream)
{
    if (stream->state != STREAM_SERVING || !writer_has_saved(&stream->writer)) {
        return;
    }
    struct charter charter = {.stream = name_of_bytes(bytes_from_text(stream->name)),
                              .incarnation = stream->log.incarnation,
                              .epoch = stream->log.end.epoch,
                              .settings = stream->settings,
                              .minimum = 1};
    steward_name_leader(&charter, self_of(stream));
    charter.may_have_lost = stream->settings.sync == WIRE__SYNC__SYNC_SECOND;
    charter_add_replica(&charter, self_of(stream)->disk);
    charter_add_in_sync(&charter, own_copy(stream));
    /* One with a past goes on while it is copied. */
    if (stream->log.end.position == 0) {
        amendment_enlist(stream, &charter);
    }
    steward_propose(stream, &charter);
}

/* A stopped copy may not have been able to read whose it is. */
static void meet_charter(struct stream *stream, const struct charter *charter)
{
    bool is_listed = charter_find_in_sync(charter, self_of(stream)->disk) != NULL;
    if (stream->replica.is_foreign) {
        return;
    }
    if (stream->replica.is_unsure ||
        (is_listed &&
         (stream->state == STREAM_STOPPED || charter->incarnation == stream->log.incarnation))) {
        stream->replica.is_chartered = stream->writer.wants_copy_file = true;
    } else if (stream->state == STREAM_SERVING && stream->log.end.position == 0) {
        remove_copy(stream, "another broker has made the stream");
    } else {
        stream->replica.is_foreign = true;
        stream_stop(stream, &(struct error){STATUS_CONFLICT,
                                            "the cluster has a stream of that name, and this "
                                            "folder is no copy of it; move the folder away"});
    }
}

/* False if the copy is not one of this charter's. */
static bool reconcile(struct stream *stream, const struct charter *charter)
{
    struct log *log = &stream->log;
    if (!stream->replica.is_chartered) {
        meet_charter(stream, charter);
    }
    if (!stream->replica.is_chartered) {
        return false;
    }
    if (charter->incarnation != log->incarnation && log->end.position == 0 &&
        is_in_sync(stream, charter)) {
        log->incarnation = charter->incarnation;
        stream->writer.wants_copy_file = true;
    }
    if (charter->incarnation != log->incarnation && stream->state == STREAM_SERVING) {
        remove_copy(stream, "the stream has begun afresh");
    } else if (!charter_has_replica(charter, self_of(stream)->disk)) {
        remove_copy(stream, "it has moved to other brokers");
    } else if (!wire_settings_equal(&charter->settings, &stream->writer.wanted)) {
        stream->writer.wanted = charter->settings;
        stream->writer.wants_settings_file = true;
    }
    return stream->state != STREAM_DELETING;
}

static bool is_better(const struct copy *one, const struct copy *other)
{
    return one->id != 0 ||
           (one->epoch != other->epoch ? one->epoch > other->epoch : one->end > other->end);
}

/* Says where our log ends, or leads if no copy in sync can be any better. The others stay in the
 * set, so that the next best can lead if ours is lost before they have caught up. */
static void own_to_loss(struct stream *stream, struct charter *wanted)
{
    struct copy own = own_copy(stream);
    own.id = 0;
    own.epoch = stream->log.written.epoch;
    own.end = stream->log.written.position;
    charter_add_in_sync(wanted, own);
    for (size_t i = 0; i < wanted->in_sync_count; i++) {
        if (is_better(&wanted->in_sync[i], &own)) {
            return;
        }
    }
    steward_name_leader(wanted, self_of(stream));
    wanted->may_have_lost = true;
    if (stream_is_in_memory(stream)) {
        wanted->in_sync_count = 0;
        wanted->incarnation = random_mix(stream->replica.id) | 1;
    }
    charter_add_in_sync(wanted, own_copy(stream));
}

/* A stream that has opted out of durability does not wait for ever for a copy that may be longer.
 */
static bool is_given_up(struct stream *stream, const struct copy *member)
{
    const struct cluster *cluster = stream->broker->cluster;
    bool may_lose = stream_is_in_memory(stream) || stream->settings.sync == WIRE__SYNC__SYNC_SECOND;
    return cluster_has_lost_disk(cluster, member->disk, member->address) ||
           (may_lose && stream->state == STREAM_SERVING &&
            amendment_find_site(stream, member->disk) == NULL &&
            stream_is_time(stream,
                           stream->replica.unled_ms + stream->broker->config.settings.replace_ms));
}

/* The charter has us in sync, and our copy is not the one that it means. */
static void withdraw(struct stream *stream, const struct charter *charter)
{
    const struct site *self = self_of(stream);
    struct charter wanted = *charter;
    for (size_t i = 0; i < charter->in_sync_count; i++) {
        if (is_given_up(stream, &charter->in_sync[i])) {
            charter_drop_in_sync(&wanted, charter->in_sync[i].disk);
        }
    }
    wanted.leader = charter->leader_disk == self->disk ? 0 : charter->leader;
    if (stream->state == STREAM_STOPPED && wanted.in_sync_count > 1) {
        charter_drop_in_sync(&wanted, self->disk);
    } else if (stream->state == STREAM_STOPPED) {
        /* Clients then come here, and are told why. */
        wanted.leader = self->id;
        wanted.leader_disk = self->disk;
    } else if (stream->replica.following != NULL || !writer_has_saved(&stream->writer) ||
               stream->writer.is_busy) {
        return;
    } else if (following_is_seeding(stream) ||
               (stream_is_in_memory(stream) && stream->log.end.position > 0)) {
        remove_copy(stream, "its leader was lost before it had caught up");
        return;
    } else {
        own_to_loss(stream, &wanted);
    }
    if (!charter_equals(&wanted, charter)) {
        steward_propose(stream, &wanted);
    }
}

/* They take turns, so that the first seldom has to win a race. A leader that answers gets longer,
 * since it may only have yet to hear of its election. */
static uint64_t election_wait_ms(const struct stream *stream, const struct charter *charter)
{
    uint64_t timeout_ms = stream_node_timeout_ms(stream);
    uint64_t wait_ms = cluster_find_alive(stream->broker->cluster, charter->leader) != NULL
                           ? 2 * timeout_ms
                           : timeout_ms / 4;
    for (size_t i = 0; i < charter->in_sync_count; i++) {
        uint64_t disk = charter->in_sync[i].disk;
        bool goes_first = amendment_score(stream->name, disk) >
                          amendment_score(stream->name, self_of(stream)->disk);
        wait_ms += goes_first && disk != charter->leader_disk ? timeout_ms / 8 : 0;
    }
    wait_ms += self_of(stream)->state == WIRE__STATE__STATE_SERVING ? 0 : timeout_ms;
    return charter->in_sync_count == 1 ? 0 : wait_ms;
}

static void stand(struct stream *stream, const struct charter *charter)
{
    if (stream->replica.following != NULL || stream->broker->draining ||
        cluster_has_twin(stream->broker->cluster) ||
        !stream_is_time(stream, stream->replica.unled_ms + election_wait_ms(stream, charter))) {
        return;
    }
    struct charter wanted = *charter;
    if (charter->leader_disk != self_of(stream)->disk &&
        charter_count_sound(charter) > charter->minimum) {
        charter_drop_in_sync(&wanted, charter->leader_disk);
    }
    steward_name_leader(&wanted, self_of(stream));
    steward_propose(stream, &wanted);
}

static void lead(struct stream *stream, const struct charter *charter)
{
    struct replica *replica = &stream->replica;
    if (replica->lead == NULL) {
        lead_begin(stream, charter);
    }
    lead_follow_charter(stream, charter);
    replica->has_wish &= !wire_settings_equal(&charter->settings, &replica->wish);
    if (replica->has_wish && !stream->broker->cluster->is_reachable) {
        replica->has_wish = false;
        requests_fail(
            &stream->requests,
            &(struct error){STATUS_UNAVAILABLE,
                            "a stream's settings are kept in etcd, which its leader cannot "
                            "reach; try again once it is back"});
    }
    if (!replica->has_wish && writer_has_saved(&stream->writer)) {
        requests_answer(&stream->requests, stream);
    }
    amendment_advance(stream, charter);
}

static void obey(struct stream *stream, const struct charter *charter)
{
    struct replica *replica = &stream->replica;
    bool is_trusted = stream->state == STREAM_SERVING && is_in_sync(stream, charter);
    bool leads = is_trusted && charter->leader == self_of(stream)->id;
    if (replica->seen_epoch != charter->epoch) {
        replica->seen_epoch = charter->epoch;
        replica->unled_ms = stream->broker->now.steady_ms;
    }
    if (replica->lead != NULL && (!leads || replica->lead->epoch != charter->epoch)) {
        lead_end(stream);
    }
    if (replica->following != NULL &&
        (following_epoch(stream) != charter->epoch || stream->broker->draining)) {
        following_end(stream, NULL);
    }
    if (leads) {
        lead(stream, charter);
    } else if (is_trusted) {
        stand(stream, charter);
    } else if (charter_find_in_sync(charter, self_of(stream)->disk) != NULL) {
        withdraw(stream, charter);
    }
}

void steward_advance(struct stream *stream)
{
    if (stream->state == STREAM_DELETING || !stream->broker->cluster->has_read) {
        return;
    }
    const struct charter *charter = stream_charter(stream);
    if (charter == NULL && stream->replica.is_chartered && stream->replica.seen_epoch == 0) {
        remove_copy(stream, "etcd no longer has the stream");
    } else if (charter == NULL && stream->replica.is_chartered) {
        stream_delete(stream);
    } else if (charter == NULL) {
        adopt(stream);
    } else if (charter->incarnation == 0) {
        lead_end(stream);
    } else if (reconcile(stream, charter)) {
        obey(stream, charter);
    }
}

bool steward_may_leave(const struct stream *stream)
{
    const struct cluster *cluster = stream->broker->cluster;
    const struct charter *charter = stream_charter(stream);
    if (charter == NULL || !cluster->is_reachable || !is_in_sync(stream, charter)) {
        return true;
    }
    bool has_successor = false;
    for (size_t i = 0; i < charter->replica_count; i++) {
        const struct site *site = cluster_find_disk(cluster, charter->replicas[i]);
        bool is_new = charter_find_in_sync(charter, charter->replicas[i]) == NULL;
        has_successor |= site != NULL && site_serves(site, ROLE_BROKER) &&
                         (is_new || charter->leader == self_of(stream)->id ||
                          charter->in_sync_count > charter->minimum);
    }
    return !has_successor;
}
