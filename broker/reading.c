#include "broker/reading.h"

#include "broker/replica/mending.h"
#include "broker/stream.h"
#include "broker/writer.h"
#include "proto/base/must.h"

void reading_begin(struct reading *reading, struct stream *stream, uint64_t position)
{
    const struct log *log = &stream->log;
    MUST(position < log->committed.position);
    size_t extent = log_find(log, position);
    reading->first = FIFO_AT(&log->extents, extent).first;
    if (extent >= log->evicted) {
        struct log_place place = reading->first;
        reading->done(reading->owner, log_view(log, &place, log->committed), reading->first, NULL);
        return;
    }
    struct disk_job *job = writer_new_job(stream);
    job->reading = reading->id = ++stream->broker->reading_count;
    MUST(map_put(&stream->readings, reading->id, reading));
    log_plan_read(log, extent, job);
    writer_submit(stream->broker, job);
}

void reading_cancel(struct reading *reading, struct stream *stream)
{
    map_remove(&stream->readings, reading->id);
}

void reading_finish_job(struct stream *stream, const struct disk_job *job)
{
    struct reading *reading = map_get(&stream->readings, job->reading);
    if (reading == NULL) {
        return;
    }
    reading_cancel(reading, stream);
    struct error error = job->error;
    if (error.status == STATUS_OK && log_check_read(&stream->log, job, &error) == STATUS_OK) {
        reading->done(reading->owner, job->pieces.items[0], reading->first, NULL);
    } else if (job->position < stream->log.first.position) {
        reading_begin(reading, stream, job->position); /* Retention took the file meanwhile. */
    } else if (error.status == STATUS_DAMAGED && !reading->is_for_replica) {
        MUST(map_put(&stream->readings, reading->id, reading));
        if (job->action == DISK_PATCH || !mending_begin(stream, job, &error)) {
            stream_stop(stream, &error);
        }
    } else {
        stream_notify(stream, SEVERITY_WARNING, error.message);
        reading->done(reading->owner, (struct slice){0}, reading->first, &error);
    }
}

void readings_fail(struct stream *stream, const struct error *failure)
{
    for (struct reading *reading; (reading = map_next(&stream->readings, &(size_t){0})) != NULL;) {
        reading_cancel(reading, stream);
        reading->done(reading->owner, (struct slice){0}, reading->first, failure);
    }
    map_release(&stream->readings);
}
