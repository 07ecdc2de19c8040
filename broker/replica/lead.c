#include "broker/replica/lead.h"

#include "broker/door.h"
#include "broker/replica/follower.h"
#include "broker/replica/following.h"
#include "broker/request.h"
#include "broker/stream.h"
#include "broker/writer.h"
#include "proto/base/must.h"

void lead_begin(struct stream *stream, const struct charter *charter)
{
    following_end(stream, NULL);
    struct lead *lead = stream->replica.lead = must_allocate(sizeof *lead);
    lead->epoch = charter->epoch;
    lead->epoch_end = UINT64_MAX;
    stream->counts[COUNT_ELECTIONS] += charter->epoch > 1;

    /* Subscribers may have seen events that this copy has lost, so their positions stay unused. */
    lead->skip =
        charter->may_have_lost && stream->log.end.position > 0 ? UNSYNCED_POSITIONS_MAX : 1;
}

void lead_end(struct stream *stream)
{
    struct lead *lead = stream->replica.lead;
    if (lead == NULL) {
        return;
    }
    door_close(stream, &(struct error){STATUS_UNAVAILABLE, "the stream has another leader"});
    requests_redirect(&stream->requests);
    for (size_t i = 0; i < lead->follower_count; i++) {
        follower_free(lead->followers[i]);
    }
    free(lead);
    stream->replica.lead = NULL;
    stream->replica.has_wish = false;
    stream->replica.unled_ms = stream->broker->now.steady_ms;
}

void lead_thaw(struct stream *stream)
{
    if (stream->replica.lead != NULL) {
        stream->replica.lead->is_frozen = false;
    }
}

void lead_share_layout(struct stream *stream)
{
    const struct lead *lead = stream->replica.lead;
    for (size_t i = 0; lead != NULL && i < lead->follower_count; i++) {
        follower_send_layout(lead->followers[i]);
    }
}

struct follower *lead_find_follower(const struct lead *lead, uint64_t disk)
{
    for (size_t i = 0; i < lead->follower_count; i++) {
        if (lead->followers[i]->disk == disk) {
            return lead->followers[i];
        }
    }
    return NULL;
}

static void tell_operator(struct stream *stream, const struct charter *charter)
{
    struct lead *lead = stream->replica.lead;
    size_t count = charter_count_sound(charter);
    if (lead->told_in_sync != count) {
        lead->told_in_sync = count;
        struct error news;
        error_set(&news, STATUS_OK, "leading in epoch %u, with %zu %s in sync", charter->epoch,
                  count, count == 1 ? "copy" : "copies");
        stream_notify(stream, SEVERITY_INFO, news.message);
    }
}

bool lead_is_stalled(const struct stream *stream, struct error *problem)
{
    const struct lead *lead = stream->replica.lead;
    const struct charter *charter = lead == NULL ? NULL : stream_charter(stream);
    if (charter == NULL) {
        return false;
    }
    size_t sound = charter->in_sync_count;
    for (size_t i = 0; i < lead->follower_count; i++) {
        sound -= charter_find_in_sync(charter, lead->followers[i]->disk) != NULL &&
                 follower_is_failing(lead->followers[i]);
    }
    if (sound < charter->minimum) {
        error_set(problem, STATUS_UNAVAILABLE,
                  "it needs %u copies in sync, and has %zu; start or add a broker",
                  charter->minimum, sound);
        return true;
    }
    if (sound < charter->in_sync_count && !stream->broker->cluster->is_reachable) {
        error_set(problem, STATUS_UNAVAILABLE,
                  "a copy has failed, and cannot be dropped until etcd is back");
        return true;
    }
    return false;
}

void lead_follow_charter(struct stream *stream, const struct charter *charter)
{
    struct lead *lead = stream->replica.lead;
    if (lead->revision == charter->revision) {
        return;
    }
    tell_operator(stream, charter);
    lead->revision = charter->revision;
    lead->ranked_generation = 0;
    lead->changed_ms = stream->broker->now.steady_ms;
    size_t kept = 0;
    for (size_t i = 0; i < lead->follower_count; i++) {
        struct follower *follower = lead->followers[i];
        follower_follow_charter(follower, charter);
        if (charter_has_replica(charter, follower->disk)) {
            lead->followers[kept++] = follower;
        } else {
            follower_free(follower);
        }
    }
    lead->follower_count = kept;
    for (size_t i = 0; i < charter->replica_count; i++) {
        uint64_t disk = charter->replicas[i];
        if (disk != stream->broker->cluster->self->disk && lead_find_follower(lead, disk) == NULL) {
            lead->followers[lead->follower_count++] = follower_new(stream, disk);
        }
    }
}

struct log_place lead_send_limit(const struct stream *stream)
{
    const struct lead *lead = stream->replica.lead;
    return lead->is_frozen && lead->frozen_end.bytes < stream->log.written.bytes
               ? lead->frozen_end
               : stream->log.written;
}

uint64_t lead_commit_point(const struct stream *stream)
{
    const struct lead *lead = stream->replica.lead;
    const struct charter *charter = stream_charter(stream);
    if (charter == NULL || charter->revision != lead->revision ||
        charter->in_sync_count < charter->minimum) {
        return 0;
    }
    uint64_t position = lead_send_limit(stream).position;
    for (size_t i = 0; i < lead->follower_count; i++) {
        const struct follower *follower = lead->followers[i];
        const struct copy *member = charter_find_in_sync(charter, follower->disk);
        if (member != NULL || follower->is_joining || follower->was_proposed) {
            position =
                MIN(position, member == NULL || (member->id != 0 && member->id == follower->copy)
                                  ? follower->held
                                  : 0);
        }
    }
    return position;
}

void lead_advance(struct stream *stream)
{
    struct lead *lead = stream->replica.lead;
    const struct log *log = &stream->log;
    if (log->end.epoch != lead->epoch && writer_has_saved(&stream->writer) &&
        stream_is_time(stream, stream->writer.retry_ms)) {
        stream_append(stream, &(struct record){.kind = RECORD_SKIP,
                                               .count = lead->skip,
                                               .owner = OWNER_NONE,
                                               .epoch = lead->epoch});
    }
    if (log->written.epoch == lead->epoch) {
        lead->epoch_end = MIN(lead->epoch_end, log->written.position);
    }
    if (!stream->is_open && log->committed.epoch == lead->epoch) {
        door_open(stream);
    }
    for (size_t i = 0; i < lead->follower_count; i++) {
        follower_advance(lead->followers[i]);
    }
}

bool lead_still_sends(const struct stream *stream, uint64_t position)
{
    const struct lead *lead = stream->replica.lead;
    bool is_so = false;
    for (size_t i = 0; lead != NULL && i < lead->follower_count; i++) {
        const struct follower *follower = lead->followers[i];
        is_so |= follower->stage >= FOLLOWER_CHECKING && follower->sent.position < position &&
                 !follower_is_failing(follower);
    }
    return is_so;
}
