#include "broker/replica/following.h"

#include "broker/portrait.h"
#include "broker/replica/steward.h"
#include "broker/stream.h"
#include "broker/writer.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

#define CREDIT_BYTES (4 * MIB)

/* So all that catch up share 64 MiB of credit, however many they are. */
enum {
    TURNS_MAX = 16
};

struct owed_credit {
    uint64_t position; /* It goes back once the log is written up to here. */
    size_t cost;
};

struct following {
    struct link *link;
    uint32_t epoch;
    bool is_fed;              /* The leader has found that it stands in the same log. */
    struct log_place matched; /* It has the leader's records up to here. */
    uint64_t committed;       /* As the leader has said. */
    uint64_t held_told;
    FIFO(struct owed_credit) owed;
    struct roster_place laggard_place;
};

static struct stream *next_laggard(const struct stream *stream)
{
    return roster_after(&stream->replica.following->laggard_place);
}

/* The place of a copy among those that are catching up, or TURNS_MAX if it has to wait. */
static size_t turn_of(const struct stream *stream)
{
    size_t turn = 0;
    for (const struct stream *other = roster_first(&stream->broker->laggards);
         other != stream && turn < TURNS_MAX; other = next_laggard(other)) {
        turn++;
    }
    return turn;
}

static void leave_laggards(struct stream *stream)
{
    struct roster *laggards = &stream->broker->laggards;
    if (stream->replica.following->laggard_place.member == NULL) {
        return;
    }
    roster_leave(laggards, &stream->replica.following->laggard_place);
    struct stream *other = roster_first(laggards);
    for (size_t turn = 0; other != NULL && turn < TURNS_MAX; turn++, other = next_laggard(other)) {
        stream_wake(other);
    }
}

static void forget_leader(struct stream *stream)
{
    leave_laggards(stream);
    FIFO_RELEASE(&stream->replica.following->owed);
    free(stream->replica.following);
    stream->replica.following = NULL;
    stream->replica.unled_ms = stream->broker->now.steady_ms;
    stream_wake(stream);
}

void following_end(struct stream *stream, const struct error *reason)
{
    if (stream->replica.following != NULL) {
        link_close(stream->replica.following->link, reason);
        forget_leader(stream);
    }
}

static void ended(void *owner, const struct error *reason)
{
    forget_leader(owner);
    if (reason->status == STATUS_RESET) {
        steward_discard(owner, reason->message);
    }
}

static void append(struct stream *stream, struct record *record)
{
    struct names *names = &stream->broker->names;
    stream->log.wants_roll |= record->kind == RECORD_SKIP;
    log_append(&stream->log, record);
    if (record->kind == RECORD_EVENTS) {
        MUST(names_load(names, batch_open(record->body).names, NULL) == STATUS_OK);
        catalog_note(&stream->catalog, record, names);
    }
}

static uint32_t epoch_at(const struct log *log, struct log_place place)
{
    struct bytes records = log_view(log, &place, log->end).bytes;
    struct record record;
    MUST(record_take(&records, &record));
    return record.epoch;
}

/* Records that it has already may have committed unknown to it, so only one that differs is cut. */
static enum status take_records(struct stream *stream, struct bytes records, struct error *error)
{
    struct log *log = &stream->log;
    struct log_place *matched = &stream->replica.following->matched;
    for (struct record record; records.size > 0; log_place_pass(matched, &record)) {
        if (!record_take_checked(&records, log->incarnation, &record) ||
            record.position != matched->position) {
            return FAIL(error, STATUS_PROTOCOL,
                        "the leader sent a record that is damaged or out of place");
        }
        if (matched->bytes < log->end.bytes && epoch_at(log, *matched) != record.epoch) {
            if (stream->writer.is_busy) {
                return FAIL(error, STATUS_UNAVAILABLE, "the log cannot be cut while it is written");
            }
            writer_cut(stream, *matched);
        }
        if (matched->bytes == log->end.bytes) {
            append(stream, &record);
        }
    }
    return STATUS_OK;
}

static enum status take_seed(struct stream *stream, const Wire__Seed *seed, struct error *error)
{
    if (stream->log.end.position > 0 || seed->first == NULL) {
        return FAIL(error, STATUS_RESET, "its leader no longer has the start of the log");
    }
    log_begin_at(&stream->log, log_place_from_wire(seed->first));
    stream->replica.following->matched = stream->log.first;
    stream->replica.seed_position = stream->journal.base = seed->position;
    return STATUS_OK;
}

static enum status take_portrait(struct stream *stream, struct bytes records, struct error *error)
{
    for (struct record record; records.size > 0;) {
        if (!record_take_checked(&records, stream->log.incarnation, &record) ||
            !(record.kind == RECORD_SNAPSHOT_END || portrait_restore(stream, &record))) {
            return FAIL(error, STATUS_RESET, "its leader sent a portrait that is damaged");
        }
        if (record.kind == RECORD_SNAPSHOT_END) {
            stream->replica.seed_epoch = stream->replica.following->epoch;
        }
    }
    return STATUS_OK;
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct stream *stream = owner;
    struct following *following = stream->replica.following;
    const Wire__Message *envelope = message->envelope;
    enum status status = STATUS_OK;
    stream_wake(stream);
    if (envelope->body_case == WIRE__MESSAGE__BODY_APPEND) {
        following->is_fed = true;
        following->committed = envelope->append->committed;
        status = take_records(stream, message->bulk.bytes, error);
        MUST(FIFO_PUSH(&following->owed,
                       (struct owed_credit){following->matched.position, message->cost}));
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_BEQUEST) {
        buffer_clear(&stream->replica.layout);
        buffer_append(&stream->replica.layout, message->bulk.bytes);
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_SEED) {
        status = take_seed(stream, envelope->seed, error);
    } else if (envelope->body_case == WIRE__MESSAGE__BODY_PORTRAIT &&
               stream->replica.seed_position > 0 && stream->replica.seed_epoch == 0) {
        status = take_portrait(stream, message->bulk.bytes, error);
        link_release(following->link, message->cost);
    } else {
        status = link_refuse(message, error);
    }
    return status;
}

bool following_is_seeding(const struct stream *stream)
{
    uint64_t reached = stream_is_in_memory(stream) ? stream->log.committed.position
                                                   : stream->tidier.covered.position;
    return reached < stream->replica.seed_position ||
           (stream->replica.seed_position > 0 && stream->replica.seed_epoch == 0);
}

static enum status find_copy(struct broker *broker, const Wire__Lead *lead, struct stream **found,
                             struct error *error)
{
    struct bytes name = bytes_from_wire(lead->stream);
    const struct charter *charter = cluster_charter(broker->cluster, name);
    if (charter == NULL || charter->incarnation != lead->incarnation ||
        charter->epoch != lead->epoch ||
        !charter_has_replica(charter, broker->cluster->self->disk)) {
        return FAIL(error, STATUS_UNAVAILABLE, "etcd has not told us of that");
    }
    struct stream *stream = *found = stream_find(broker, name);
    if (stream == NULL) {
        *found = steward_make_copy(broker, charter);
        return STATUS_OK;
    }
    if (stream->state == STREAM_STOPPED) {
        steward_discard(stream, "it has stopped, and its leader has another copy");
        return stream_check(stream, error);
    }
    if (stream->state == STREAM_SERVING && following_is_seeding(stream) &&
        stream->replica.seed_epoch != lead->epoch) {
        steward_discard(stream, "its seeding was cut short");
    }
    if (stream->state != STREAM_SERVING || stream->replica.lead != NULL ||
        !stream->replica.is_chartered || stream->log.incarnation != lead->incarnation ||
        stream->writer.failure != NULL || stream->writer.retry_ms > broker->now.steady_ms) {
        return FAIL(error, STATUS_UNAVAILABLE, "our copy is not ready");
    }
    return STATUS_OK;
}

static bool holds_up_commits(const struct stream *stream)
{
    const struct charter *charter = stream_charter(stream);
    return charter != NULL &&
           charter_has_in_sync(charter, stream->broker->cluster->self->disk, stream->replica.id);
}

enum status following_accept(struct broker *broker, struct link *link, const Wire__Lead *lead,
                             struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct stream *stream;
    enum status status = find_copy(broker, lead, &stream, error);
    if (status != STATUS_OK) {
        return status;
    }
    following_end(stream, NULL);
    stream->replica.following = must_allocate(sizeof(struct following));
    *stream->replica.following =
        (struct following){.link = link, .epoch = lead->epoch, .matched = stream->log.committed};
    link_adopt(link, &handler, stream, holds_up_commits(stream) ? CREDIT_BYTES : 0);
    Wire__LogPlace committed = log_place_to_wire(stream->log.committed);
    link_send(link,
              ENVELOPE(STAND, Stand, stand, .copy = stream->replica.id, .committed = &committed));
    return STATUS_OK;
}

uint32_t following_epoch(const struct stream *stream)
{
    return stream->replica.following->epoch;
}

static uint64_t held_position(const struct stream *stream)
{
    return MIN(stream->replica.following->matched.position, stream->log.written.position);
}

uint64_t following_commit_point(const struct stream *stream)
{
    return MIN(stream->replica.following->committed, held_position(stream));
}

/* A copy that has fallen behind gets credit only in its turn, which lasts until it has caught up.
 * What any other is sent is yet to commit, and so is bounded by its publishers' credit. */
static bool may_be_sent_more(struct stream *stream)
{
    struct following *following = stream->replica.following;
    bool is_behind = held_position(stream) < following->committed || following_is_seeding(stream);
    if (is_behind && !holds_up_commits(stream)) {
        roster_join(&stream->broker->laggards, &following->laggard_place, stream);
        return turn_of(stream) < TURNS_MAX;
    }
    leave_laggards(stream);
    return following->is_fed || stream->replica.seed_position > 0;
}

void following_advance(struct stream *stream)
{
    struct following *following = stream->replica.following;
    uint64_t held = held_position(stream);
    link_set_window(following->link, may_be_sent_more(stream) ? CREDIT_BYTES : 0);
    for (; following->owed.count > 0 && FIFO_FIRST(&following->owed).position <= held;
         FIFO_DROP(&following->owed)) {
        link_release(following->link, FIFO_FIRST(&following->owed).cost);
    }
    if (following->is_fed && held > following->held_told && !following_is_seeding(stream) &&
        writer_has_saved(&stream->writer)) {
        following->held_told = held;
        link_send(following->link, ENVELOPE(HELD, Held, held, .position = held));
    }
}
