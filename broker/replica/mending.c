#include "broker/replica/mending.h"

#include "broker/reading.h"
#include "broker/stream.h"
#include "broker/writer.h"
#include "proto/base/must.h"

enum {
    ASK_AGAIN_MS = 1000
};

struct mending {
    struct stream *stream;
    struct disk_job read; /* It has no pieces. */
    struct error damage;
    struct buffer records;
    uint64_t position; /* After those. */

    struct link *link;
    bool was_answered;
    size_t turn;   /* Among the charter's replicas. */
    bool has_hope; /* One in this round could not be asked. */
    uint64_t ask_ms;
    struct roster_place place;
};

static void mending_free(struct mending *mending)
{
    link_close(mending->link, NULL);
    roster_leave(&mending->stream->replica.mendings, &mending->place);
    buffer_release(&mending->records);
    free(mending);
}

void mendings_end(struct stream *stream)
{
    while (stream->replica.mendings.count > 0) {
        mending_free(roster_take(&stream->replica.mendings));
    }
}

bool mending_begin(struct stream *stream, const struct disk_job *job, const struct error *damage)
{
    const struct charter *charter = stream_charter(stream);
    if (charter == NULL || charter->replica_count < 2) {
        return false;
    }
    struct mending *mending = must_allocate(sizeof *mending);
    *mending = (struct mending){
        .stream = stream, .read = *job, .damage = *damage, .position = job->position};
    memset(&mending->read.pieces, 0, sizeof mending->read.pieces);
    roster_join(&stream->replica.mendings, &mending->place, mending);
    stream_wake(stream);
    return true;
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct mending *mending = owner;
    struct record record;
    for (struct bytes rest = message->bulk.bytes, from = rest;
         mending->records.size < mending->read.size &&
         record_take_checked(&rest, mending->stream->log.incarnation, &record);
         from = rest) {
        if (record.position == mending->position) {
            buffer_append(&mending->records, bytes_of(from.data, record_size(&record)));
            mending->position = record_end(&record);
            mending->was_answered = true;
        }
    }
    return mending->was_answered ? STATUS_OK
                                 : FAIL(error, STATUS_DAMAGED, "those are not the records");
}

static void ended(void *owner, const struct error *reason)
{
    struct mending *mending = owner;
    mending->link = NULL;
    mending->turn += !mending->was_answered;
    mending->has_hope |= !mending->was_answered && reason->status == STATUS_UNAVAILABLE;
    stream_wake(mending->stream);
}

static void ask(struct mending *mending, const struct charter *charter)
{
    static const struct link_handler handler = {receive, NULL, ended};
    const struct stream *stream = mending->stream;
    const struct cluster *cluster = stream->broker->cluster;
    for (; mending->turn < charter->replica_count; mending->turn++) {
        struct site *site = cluster_find_disk(cluster, charter->replicas[mending->turn]);
        if (site != NULL && site->is_alive && site != cluster->self) {
            const struct copy *member =
                stream->replica.lead == NULL ? NULL : charter_find_in_sync(charter, site->disk);
            mending->was_answered = false;
            mending->link = site_open(
                site, stream->broker->links, ROLE_BROKER,
                ENVELOPE(FETCH, Fetch, fetch,
                         .stream = bytes_to_wire(bytes_from_text(stream->name)),
                         .incarnation = stream->log.incarnation, .position = mending->position,
                         .copy = member == NULL ? 0 : member->id),
                &handler, mending, 0);
            return;
        }
        mending->has_hope |= site != cluster->self;
    }
}

static void finish(struct mending *mending)
{
    struct stream *stream = mending->stream;
    struct disk_job *job = must_allocate(sizeof *job);
    *job = mending->read;
    job->action = DISK_PATCH;
    job->error = mending->damage;
    bool is_whole = mending->records.size == job->size;
    if (is_whole) {
        struct slice piece;
        MUST(slice_copy(&piece, buffer_bytes(&mending->records)) &&
             ARRAY_PUSH(&job->pieces, piece));
        error_prefix(&job->error, "mending from another replica: ");
        stream_notify(stream, SEVERITY_WARNING, job->error.message);
        job->error.status = STATUS_OK;
    }
    mending_free(mending);
    reading_finish_job(stream, job);
    if (is_whole && stream->state == STREAM_SERVING) {
        writer_submit(stream->broker, job);
    } else {
        disk_job_free(job);
    }
}

/* False if it has ended, and the stream may have stopped. */
static bool advance(struct mending *mending, const struct charter *charter)
{
    struct stream *stream = mending->stream;
    if (mending->link != NULL || !stream_is_time(stream, mending->ask_ms)) {
        return true;
    }
    bool is_needed = mending->records.size < mending->read.size &&
                     mending->read.position >= stream->log.first.position;
    if (is_needed) {
        ask(mending, charter);
    }
    if (mending->link != NULL) {
        return true;
    }
    if (!is_needed || !mending->has_hope) {
        finish(mending);
        return false;
    }
    mending->turn = mending->has_hope = false;
    mending->ask_ms = stream->broker->now.steady_ms + ASK_AGAIN_MS;
    return !stream_is_time(stream, mending->ask_ms);
}

void mendings_advance(struct stream *stream)
{
    const struct charter *charter =
        stream->replica.mendings.count == 0 ? NULL : stream_charter(stream);
    for (struct mending *mending = roster_first(&stream->replica.mendings);
         mending != NULL && charter != NULL; mending = roster_after(&mending->place)) {
        if (!advance(mending, charter)) {
            stream_wake(stream);
            return;
        }
    }
}

struct fetch {
    struct stream *stream;
    struct link *link;
    struct reading reading;
};

static void answer(void *owner, struct slice records, struct log_place first,
                   const struct error *failure)
{
    (void)first;
    struct fetch *fetch = owner;
    if (failure == NULL) {
        link_send_bulk(fetch->link, ENVELOPE(FETCHED, Fetched, fetched, ), records);
    }
    link_close(fetch->link, failure);
    free(fetch);
}

static void forsake(void *owner, const struct error *reason)
{
    (void)reason;
    struct fetch *fetch = owner;
    reading_cancel(&fetch->reading, fetch->stream);
    free(fetch);
}

/* A leader that cannot read them cannot tell us of their commit. They are still in memory. */
static enum status answer_uncommitted(const struct stream *stream, struct link *link,
                                      const Wire__Fetch *wanted, struct error *error)
{
    if (wanted->copy == 0 || wanted->copy != stream->replica.id) {
        return FAIL(error, STATUS_UNAVAILABLE, "this replica has yet to commit those records");
    }
    const struct log *log = &stream->log;
    struct log_place first = FIFO_AT(&log->extents, log_find(log, wanted->position)).first;
    link_send_bulk(link, ENVELOPE(FETCHED, Fetched, fetched, ),
                   log_view(log, &first, log->written));
    link_close(link, NULL);
    return STATUS_OK;
}

enum status mending_accept(struct broker *broker, struct link *link, const Wire__Fetch *wanted,
                           struct error *error)
{
    static const struct link_handler handler = {link_receive_nothing, NULL, forsake};
    struct stream *stream = stream_find(broker, bytes_from_wire(wanted->stream));
    if (stream == NULL || stream->state != STREAM_SERVING ||
        stream->log.incarnation != wanted->incarnation ||
        wanted->position < stream->log.first.position ||
        wanted->position >= stream->log.written.position) {
        return FAIL(error, STATUS_NOT_FOUND, "this replica does not have those records");
    }
    if (wanted->position >= stream->log.committed.position) {
        return answer_uncommitted(stream, link, wanted, error);
    }
    struct fetch *fetch = must_allocate(sizeof *fetch);
    *fetch = (struct fetch){stream, link, {.done = answer, .owner = fetch, .is_for_replica = true}};
    link_adopt(link, &handler, fetch, 0);
    reading_begin(&fetch->reading, stream, wanted->position);
    return STATUS_OK;
}
