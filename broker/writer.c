#include "broker/writer.h"

#include <stdio.h>

#include "broker/door.h"
#include "broker/log/copy_file.h"
#include "broker/log/segment.h"
#include "broker/log/settings_file.h"
#include "broker/request.h"
#include "broker/snapshot.h"
#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    SYNC_WITHIN_MS = 1000,
    RETRY_MS = 1000
};

struct disk_job *writer_new_job(const struct stream *stream)
{
    struct disk_job *job = must_allocate(sizeof *job);
    memcpy(job->folder, stream->name, sizeof job->folder);
    job->stream = stream->id;
    return job;
}

void writer_submit(struct broker *broker, struct disk_job *job)
{
    broker->jobs_out++;
    broker->config.disk.submit(broker->config.disk.host, job);
}

void writer_cut(struct stream *stream, struct log_place place)
{
    struct log *log = &stream->log;
    size_t first = log_find(log, place.position);

    /* The last segment goes first, so that a crash leaves no hole. */
    for (size_t i = log->extents.count; i-- > first && place.bytes < log->written.bytes;) {
        const struct extent *extent = &FIFO_AT(&log->extents, i);
        bool goes_whole =
            extent->segment == extent->first.position && extent->segment >= place.position;
        if (goes_whole && extent->first.bytes < log->written.bytes) {
            MUST(FIFO_PUSH(&stream->writer.cuts, (struct cut){extent->segment, 0}));
        } else if (i == first) {
            MUST(FIFO_PUSH(&stream->writer.cuts,
                           (struct cut){extent->segment,
                                        extent->offset + (place.bytes - extent->first.bytes)}));
        }
    }
    log_cut(log, place);
}

static void plan_small_file(struct stream *stream, struct disk_job *job)
{
    struct writer *writer = &stream->writer;
    const struct replica *replica = &stream->replica;
    struct buffer file = {0};
    snprintf(job->file.text, sizeof job->file.text, "%s",
             writer->wants_settings_file ? SETTINGS_FILE_NAME : COPY_FILE_NAME);
    if (writer->wants_settings_file) {
        writer->wants_settings_file = false;
        writer->written = writer->wanted;
        settings_file_encode(&writer->written, &file);
    } else {
        writer->wants_copy_file = false;
        uint64_t disk = replica->is_chartered ? stream->broker->cluster->self->disk : 0;
        copy_file_encode(&(struct copy_file){disk, stream->log.incarnation, replica->id}, &file);
    }
    struct slice piece;
    MUST(!file.failed && slice_copy(&piece, buffer_bytes(&file)) &&
         ARRAY_PUSH(&job->pieces, piece));
    buffer_release(&file);
    job->action = DISK_REPLACE;
    writer->is_saving = true;
}

/* Only events may go unsynced, and only so many that a restart can step over their positions. */
static void plan_append(struct stream *stream, struct disk_job *job, bool must_sync)
{
    const struct log *log = &stream->log;
    struct log_place end = stream->writer.end = log_plan_write(log, job);
    job->spare_bytes = snapshot_estimate(stream);
    job->skips_sync = stream->settings.sync == WIRE__SYNC__SYNC_SECOND && !must_sync &&
                      job->offset > 0 && end.position - log->synced < UNSYNCED_POSITIONS_MAX &&
                      end.position - log->written.position == end.events - log->written.events;
}

static struct disk_job *plan_cut(struct stream *stream)
{
    struct disk_job *job = writer_new_job(stream);
    job->action = DISK_CUT;
    job->file = segment_name(FIFO_FIRST(&stream->writer.cuts).segment);
    job->offset = FIFO_FIRST(&stream->writer.cuts).offset;
    FIFO_DROP(&stream->writer.cuts);
    return job;
}

/* NULL if there is nothing to do. */
static struct disk_job *plan_job(struct stream *stream)
{
    const struct log *log = &stream->log;
    struct writer *writer = &stream->writer;
    if (writer->cuts.count > 0) {
        return plan_cut(stream);
    }
    bool has_records = log->written.bytes < log->end.bytes && writer->failure == NULL &&
                       !stream_is_in_memory(stream);
    bool has_file = writer->wants_settings_file || writer->wants_copy_file;
    bool is_unsynced = log->synced < log->written.position;
    bool must_sync =
        is_unsynced && (stream->broker->draining || stream_is_time(stream, writer->sync_due_ms));
    if (!(has_records || has_file || must_sync) || !stream_is_time(stream, writer->retry_ms)) {
        return NULL;
    }
    struct disk_job *job = writer_new_job(stream);

    /* Only a last segment may be torn, and only one whose settings say that it may. */
    if (is_unsynced &&
        (has_file || !has_records || log_begins_segment(log, log->written.position))) {
        writer->end = log->written;
        log_plan_sync(log, job);
    } else if (has_file) {
        plan_small_file(stream, job);
    } else {
        plan_append(stream, job, must_sync);
    }
    return job;
}

void writer_advance(struct stream *stream)
{
    struct disk_job *job = NULL;
    if (stream->writer.is_busy) {
        return;
    }
    if (stream->state == STREAM_SERVING) {
        job = plan_job(stream);
    } else if (stream->state == STREAM_DELETING && !stream->tidier.is_busy) {
        job = writer_new_job(stream);
        job->action = DISK_REMOVE;
        job->sets_aside = stream->writer.sets_aside;
    }
    if (job != NULL) {
        stream->writer.is_busy = true;
        stream->writer.busy_ms = stream->broker->now.steady_ms;
        writer_submit(stream->broker, job);
    }
}

static void take_written(struct stream *stream, const struct disk_job *job)
{
    struct writer *writer = &stream->writer;
    if (stream->is_full && job->has_events) {
        stream->is_full = false;
        stream_notify(stream, SEVERITY_INFO, "the disk has room again");
    }
    stream->log.written = writer->end;
    if (!job->skips_sync) {
        stream->log.synced = writer->end.position;
        writer->sync_due_ms = 0;
    } else if (writer->sync_due_ms == 0) {
        writer->sync_due_ms = stream->broker->now.steady_ms + SYNC_WITHIN_MS;
    }
}

static void finish_append(struct stream *stream, const struct disk_job *job)
{
    struct writer *writer = &stream->writer;
    if (job->error.status == STATUS_OK) {
        take_written(stream, job);
        return;
    }
    if (job->error.status == STATUS_DAMAGED) {
        stream_stop(stream, &job->error);
        return;
    }
    if (!stream->is_full || job->error.status != STATUS_FULL) {
        stream_notify(stream, SEVERITY_WARNING, job->error.message);
    }
    stream->is_full |= job->error.status == STATUS_FULL;
    writer->retry_ms = stream->broker->now.steady_ms + RETRY_MS;
    if (writer->failure == NULL) {
        writer->failure = must_allocate(sizeof *writer->failure);
        *writer->failure = job->error;
        writer->has_failed_events = job->has_events;
    }
}

/* In a cluster the charter has the settings, so the file is only tried again. */
static void finish_small_file(struct stream *stream, const struct disk_job *job)
{
    struct writer *writer = &stream->writer;
    bool is_settings = strcmp(job->file.text, SETTINGS_FILE_NAME) == 0;
    if (job->error.status == STATUS_OK) {
        stream->settings = is_settings ? writer->written : stream->settings;
    } else if (stream_is_alone(stream)) {
        writer->wants_settings_file = false;
        writer->wanted = stream->settings;
        requests_fail(&stream->requests, &job->error);
    } else {
        stream_notify(stream, SEVERITY_WARNING, job->error.message);
        *(is_settings ? &writer->wants_settings_file : &writer->wants_copy_file) = true;
        writer->retry_ms = stream->broker->now.steady_ms + RETRY_MS;
    }
    if (stream_is_alone(stream) && !writer->wants_settings_file) {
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
    MUST(FIFO_PUSH(&broker->missing, name_of_bytes(bytes_from_text(job->folder))));
    if (has_successor) {
        stream = stream_new(broker, bytes_from_text(job->folder), wanted.storage);
        door_open(stream);
        stream->writer.wanted = wanted;
        stream->writer.wants_settings_file = true;
        requests_move(&requests, &stream->requests);
        stream_wake(stream);
    }
}

void writer_finish_job(struct stream *stream, const struct disk_job *job)
{
    stream->writer.is_busy = stream->writer.is_saving = false;
    stream_wake(stream);
    if (job->action == DISK_REMOVE) {
        finish_removal(stream, job);
    } else if (stream->state != STREAM_SERVING) {
        return;
    } else if (job->action == DISK_APPEND) {
        finish_append(stream, job);
    } else if (job->action == DISK_REPLACE) {
        finish_small_file(stream, job);
    } else if (job->error.status != STATUS_OK) {
        stream_stop(stream, &job->error);
    }
}
