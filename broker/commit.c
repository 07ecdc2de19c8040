#include "broker/commit.h"

#include <stdio.h>

#include "broker/cursors.h"
#include "broker/holder.h"
#include "broker/ledger.h"
#include "broker/log/settings_file.h"
#include "broker/publisher.h"
#include "broker/request.h"
#include "broker/snapshot.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    SYNC_WITHIN_MS = 1000,
    RETRY_MS = 1000
};

struct disk_job *commit_new_job(const struct stream *stream)
{
    struct disk_job *job = must_allocate(sizeof *job);
    memcpy(job->folder, stream->name, sizeof job->folder);
    job->stream = stream->id;
    return job;
}

void commit_submit(struct broker *broker, struct disk_job *job)
{
    broker->jobs_out++;
    broker->config.disk.submit(broker->config.disk.host, job);
}

static void commit(struct stream *stream, struct log_place end, bool is_synced)
{
    struct log *log = &stream->log;
    stream->broker->backlog_bytes += end.bytes - log->committed.bytes;
    while (log->committed.bytes < end.bytes) {
        struct bytes records = log_view(log, &log->committed, end).bytes;
        for (struct record record; record_take(&records, &record);) {
            ledger_apply(stream, &record);
        }
    }
    if (is_synced) {
        log->synced = end.position;
        stream->writer.sync_due_ms = 0;
    } else if (stream->writer.sync_due_ms == 0) {
        stream->writer.sync_due_ms = stream->broker->now.steady_ms + SYNC_WITHIN_MS;
    }
    publishers_acknowledge(stream);
    waiters_release_committed(stream);
}

/* The records that are not committed, without their events. */
static void copy_uncommitted(const struct log *log, struct buffer *copy)
{
    for (struct log_place place = log->committed; place.bytes < log->end.bytes;) {
        struct bytes records = log_view(log, &place, log->end).bytes;
        for (struct record record; record_take(&records, &record);) {
            record.body.size = record.kind == RECORD_EVENTS ? 0 : record.body.size;
            record_encode(&record, 0, must_have(buffer_reserve(copy, record_size(&record))));
            copy->size += record_size(&record);
        }
    }
}

static void roll_back(struct stream *stream, const struct disk_job *job)
{
    struct buffer lost = {0};
    copy_uncommitted(&stream->log, &lost);
    log_roll_back(&stream->log);
    repeats_roll_back(&stream->repeats);
    struct pass *pass = &stream->pass;
    for (; pass->held.count > 0 && FIFO_LAST(&pass->held).position >= stream->log.end.position;
         pass->held.count--) {
        holder_return_credit(stream, &FIFO_LAST(&pass->held));
    }
    /* The host keeps room for other records, so it was only the events' company that failed them.
     */
    struct error reason = job->error;
    reason.status = job->has_events ? STATUS_UNAVAILABLE : reason.status;
    struct bytes records = buffer_bytes(&lost);
    for (struct record record; record_take(&records, &record);) {
        if (record_is_publishers(&record)) {
            publisher_lose(stream, &record, &job->error);
        } else if (record.kind == RECORD_CURSORS) {
            cursors_lose(stream, &record);
        } else if (record.kind != RECORD_SKIP) {
            subscriber_lose(stream, &record, &reason);
        } else if (record.count > 1) {
            stream_append(stream, &record);
        }
    }
    buffer_release(&lost);
    waiters_fail(stream, &reason);
}

static void plan_settings_file(struct stream *stream, struct disk_job *job)
{
    struct buffer file = {0};
    struct slice piece;
    stream->writer.written = stream->writer.wanted;
    stream->writer.wants_settings_file = false;
    settings_file_encode(&stream->writer.written, &file);
    MUST(!file.failed && slice_copy(&piece, buffer_bytes(&file)));
    buffer_release(&file);
    job->action = DISK_REPLACE;
    snprintf(job->file.text, sizeof job->file.text, SETTINGS_FILE_NAME);
    MUST(ARRAY_PUSH(&job->pieces, piece));
}

/* Only events may go unsynced, and only so many that a restart can step over their positions. */
static void plan_append(struct stream *stream, struct disk_job *job, bool must_sync)
{
    const struct log *log = &stream->log;
    struct log_place end = stream->writer.end = log_plan_write(log, job);
    job->spare_bytes = snapshot_estimate(stream);
    job->skips_sync = stream->settings.sync == WIRE__SYNC__SYNC_SECOND && !must_sync &&
                      job->offset > 0 && end.position - log->synced <= UNSYNCED_POSITIONS_MAX &&
                      end.position - log->committed.position == end.events - log->committed.events;
}

/* NULL if there is nothing to do. */
static struct disk_job *plan_job(struct stream *stream)
{
    const struct log *log = &stream->log;
    struct writer *writer = &stream->writer;
    bool may_write = stream_is_time(stream, writer->retry_ms);
    bool has_records = may_write && log->committed.bytes < log->end.bytes;
    bool is_unsynced = log->synced < log->committed.position;
    bool must_sync =
        is_unsynced && (stream->broker->draining || stream_is_time(stream, writer->sync_due_ms));
    /* Only a last segment may be torn, and only one whose settings say that it may. */
    bool syncs_first =
        is_unsynced && (writer->wants_settings_file || (must_sync && !has_records) ||
                        (has_records && log_begins_segment(log, log->committed.position)));
    if (syncs_first ? !may_write : !writer->wants_settings_file && !has_records) {
        return NULL;
    }
    struct disk_job *job = commit_new_job(stream);
    if (syncs_first) {
        writer->end = log->committed;
        log_plan_sync(log, job);
    } else if (writer->wants_settings_file) {
        plan_settings_file(stream, job);
    } else {
        plan_append(stream, job, must_sync);
    }
    return job;
}

void commit_advance(struct stream *stream)
{
    struct disk_job *job = NULL;
    if (stream->state == STREAM_SERVING) {
        if (stream_is_in_memory(stream)) {
            commit(stream, stream->log.end, true);
        }
        waiters_release_committed(stream);
        job = stream->writer.is_busy ? NULL : plan_job(stream);
    } else if (stream->state == STREAM_DELETING && !stream->writer.is_busy &&
               !stream->tidier.is_busy) {
        job = commit_new_job(stream);
        job->action = DISK_REMOVE;
    }
    if (job != NULL) {
        stream->writer.is_busy = true;
        commit_submit(stream->broker, job);
    }
}

static void finish_append(struct stream *stream, const struct disk_job *job)
{
    if (job->error.status == STATUS_OK) {
        if (stream->is_full && job->has_events) {
            stream->is_full = false;
            stream_notify(stream, "the disk has room again");
        }
        commit(stream, stream->writer.end, !job->skips_sync);
    } else if (job->error.status == STATUS_DAMAGED) {
        stream_stop(stream, &job->error);
    } else {
        if (!stream->is_full || job->error.status != STATUS_FULL) {
            stream_notify(stream, job->error.message);
        }
        stream->is_full |= job->error.status == STATUS_FULL;
        roll_back(stream, job);
        /* Whatever was appended again waits for company, or a failing disk would keep us busy. */
        stream->writer.retry_ms = job->has_events ? 0 : stream->broker->now.steady_ms + RETRY_MS;
    }
}

static void finish_settings_file(struct stream *stream, const struct disk_job *job)
{
    struct writer *writer = &stream->writer;
    if (job->error.status != STATUS_OK) {
        writer->wants_settings_file = false;
        writer->wanted = stream->settings;
        requests_fail(&stream->requests, &job->error);
        return;
    }
    stream->settings = writer->written;
    if (!writer->wants_settings_file) {
        requests_answer(&stream->requests, stream);
    }
}

static void finish_removal(struct stream *stream, const struct disk_job *job)
{
    if (job->error.status != STATUS_OK) {
        stream->has_successor = false;
        stream_stop(stream, &job->error);
        return;
    }
    struct broker *broker = stream->broker;
    bool has_successor = stream->has_successor;
    Wire__Settings wanted = stream->writer.wanted;
    struct roster requests = {0};
    if (!has_successor) {
        requests_answer(&stream->requests, NULL);
    }
    requests_move(&stream->requests, &requests);
    stream_free(stream);
    if (has_successor) {
        stream = stream_new(broker, bytes_from_text(job->folder), wanted.storage);
        stream_start(stream);
        stream->writer.wanted = wanted;
        stream->writer.wants_settings_file = true;
        requests_move(&requests, &stream->requests);
        stream_wake(stream);
    }
}

void commit_finish_job(struct stream *stream, const struct disk_job *job)
{
    stream->writer.is_busy = false;
    stream_wake(stream);
    if (job->action == DISK_REMOVE) {
        finish_removal(stream, job);
    } else if (stream->state == STREAM_SERVING) {
        (job->action == DISK_APPEND ? finish_append : finish_settings_file)(stream, job);
    }
}
