#include "broker/commit.h"

#include <stdio.h>

#include "broker/log/settings_file.h"
#include "broker/publisher.h"
#include "broker/request.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
#include "proto/base/must.h"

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

static bool is_publishers(const struct record *record)
{
    return record->kind == RECORD_EVENTS || record->kind == RECORD_PUBLISHER_OPEN ||
           record->kind == RECORD_PUBLISHER_CLOSE;
}

static void commit(struct stream *stream, struct log_place end)
{
    struct log *log = &stream->log;
    stream->broker->backlog_bytes += end.bytes - log->committed.bytes;
    while (log->committed.bytes < end.bytes) {
        struct bytes records = log_view(log, &log->committed, end).bytes;
        for (struct record record; record_take(&records, &record);) {
            if (is_publishers(&record)) {
                publisher_commit(stream, &record);
            } else {
                subscriber_commit(stream, &record);
            }
        }
    }
    publishers_acknowledge(stream);
}

static void roll_back(struct stream *stream, const struct error *reason)
{
    struct log *log = &stream->log;
    ARRAY(struct record) lost = {0};
    for (struct log_place place = log->committed; place.bytes < log->end.bytes;) {
        struct bytes records = log_view(log, &place, log->end).bytes;
        for (struct record record; record_take(&records, &record);) {
            record.body = (struct bytes){0};
            MUST(ARRAY_PUSH(&lost, record));
        }
    }
    log_roll_back(log);
    struct pass *pass = &stream->pass;
    for (; pass->held.count > 0 && FIFO_LAST(&pass->held).position >= log->end.position;
         pass->held.count--) {
        subscriber_return_credit(stream, &FIFO_LAST(&pass->held));
    }
    for (size_t i = 0; i < lost.count; i++) {
        if (is_publishers(&lost.items[i])) {
            publisher_lose(stream, &lost.items[i], reason);
        } else {
            subscriber_lose(stream, &lost.items[i], reason);
        }
    }
    ARRAY_RELEASE(&lost);
}

static void plan_settings_file(const struct stream *stream, struct disk_job *job)
{
    struct buffer file = {0};
    struct slice piece;
    settings_file_encode(WIRE(Settings, settings, .storage = stream->storage), &file);
    MUST(!file.failed && slice_copy(&piece, buffer_bytes(&file)));
    buffer_release(&file);
    job->action = DISK_REPLACE;
    snprintf(job->file.text, sizeof job->file.text, SETTINGS_FILE_NAME);
    MUST(ARRAY_PUSH(&job->pieces, piece));
}

void commit_advance(struct stream *stream)
{
    struct log *log = &stream->log;
    if (stream->storage == WIRE__STORAGE__STORAGE_MEMORY) {
        commit(stream, log->end);
    }
    bool serving = stream->state == STREAM_SERVING;
    bool has_records = log->committed.bytes < log->end.bytes && !stream->waits_to_retry;
    if (stream->is_writing || stream->state == STREAM_STOPPED ||
        (serving && !stream->wants_settings_file && !has_records)) {
        return;
    }
    struct disk_job *job = commit_new_job(stream);
    if (!serving) {
        job->action = DISK_REMOVE;
    } else if (stream->wants_settings_file) {
        plan_settings_file(stream, job);
    } else {
        stream->write_end = log_plan_write(log, job);
    }
    stream->is_writing = true;
    commit_submit(stream->broker, job);
}

static void finish_append(struct stream *stream, const struct disk_job *job)
{
    if (job->error.status == STATUS_OK) {
        if (stream->is_full && job->has_events) {
            stream->is_full = false;
            stream_notify(stream, "the disk has room again");
        }
        commit(stream, stream->write_end);
    } else if (job->error.status == STATUS_DAMAGED) {
        stream_stop(stream, &job->error);
    } else {
        if (!stream->is_full || job->error.status != STATUS_FULL) {
            stream_notify(stream, job->error.message);
        }
        stream->is_full |= job->error.status == STATUS_FULL;
        roll_back(stream, &job->error);
        /* Whatever was appended again waits for company, or a failing disk would keep us busy. */
        stream->waits_to_retry = !job->has_events;
    }
}

static void finish_removal(struct stream *stream, const struct disk_job *job)
{
    if (job->error.status != STATUS_OK) {
        stream->successor = WIRE__STORAGE__STORAGE_UNSET;
        stream_stop(stream, &job->error);
        return;
    }
    struct broker *broker = stream->broker;
    Wire__Storage storage = stream->successor;
    struct roster requests = {0};
    if (storage == WIRE__STORAGE__STORAGE_UNSET) {
        requests_answer(&stream->requests, NULL);
    }
    requests_move(&stream->requests, &requests);
    stream_free(stream);
    if (storage != WIRE__STORAGE__STORAGE_UNSET) {
        stream = stream_new(broker, bytes_from_text(job->folder), storage);
        stream_start(stream);
        stream->wants_settings_file = true;
        requests_move(&requests, &stream->requests);
        stream_wake(stream);
    }
}

void commit_finish_job(struct stream *stream, const struct disk_job *job)
{
    stream->is_writing = false;
    stream_wake(stream);
    if (job->action == DISK_REMOVE) {
        finish_removal(stream, job);
    } else if (stream->state != STREAM_SERVING) {
        return;
    } else if (job->action == DISK_APPEND) {
        finish_append(stream, job);
    } else {
        stream->wants_settings_file = false;
        if (job->error.status == STATUS_OK) {
            requests_answer(&stream->requests, stream);
        } else {
            requests_fail(&stream->requests, &job->error);
        }
    }
}
