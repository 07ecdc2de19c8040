#include "broker/retention.h"

#include "broker/log/segment.h"
#include "broker/pass/pass.h"
#include "broker/replica/lead.h"
#include "broker/snapshot.h"
#include "broker/stream.h"
#include "broker/writer.h"
#include "proto/base/must.h"

enum {
    PARTS = 8, /* A segment holds about this share of either limit, at most. */
    RETRY_MS = 5000,
    CLOCK_TRUSTED_MS = 60000 /* The time of day may be set meanwhile. */
};

uint64_t retention_ms(const struct stream *stream)
{
    uint64_t own = stream->settings.retain_ms;
    return own != 0 ? own : stream->broker->config.settings.retain_ms;
}

uint64_t retention_bytes(const struct stream *stream)
{
    const struct broker_settings *settings = &stream->broker->config.settings;
    if (stream->settings.retain_bytes != 0) {
        return stream->settings.retain_bytes;
    }
    return stream_is_in_memory(stream) ? settings->memory_retain_bytes : settings->retain_bytes;
}

/* Whether `span_ms` has passed since `unix_ms`. If not, the stream is woken in time. */
static bool has_aged(struct stream *stream, uint64_t unix_ms, uint64_t span_ms)
{
    struct moment now = stream->broker->now;
    uint64_t age_ms = now.unix_ms - MIN(unix_ms, now.unix_ms);
    return age_ms >= span_ms ||
           stream_is_time(stream, now.steady_ms + MIN(span_ms - age_ms, CLOCK_TRUSTED_MS));
}

/* The first extent of the part after that of `extent`, or the count. */
static size_t next_part(const struct stream *stream, size_t extent)
{
    const struct log *log = &stream->log;
    return stream_is_in_memory(stream)
               ? extent + 1
               : log_find_segment(log, FIFO_AT(&log->extents, extent).segment + 1);
}

/* Ends the last part once its events have some age, or a quiet stream would keep them for ever. */
static void roll_if_old(struct stream *stream)
{
    struct log *log = &stream->log;
    struct tidier *tidier = &stream->tidier;
    size_t last = log->extents.count - 1;
    size_t part = stream_is_in_memory(stream)
                      ? last
                      : log_find_segment(log, FIFO_LAST(&log->extents).segment);
    struct log_place first = FIFO_AT(&log->extents, part).first;
    if (log->committed.events <= first.events || retention_ms(stream) == UINT64_MAX) {
        return;
    }
    if (tidier->roll_unix_ms == 0 || tidier->roll_segment != first.position) {
        tidier->roll_segment = first.position;
        tidier->roll_unix_ms = log->committed.event_ms;
    }
    if (has_aged(stream, tidier->roll_unix_ms, retention_ms(stream) / PARTS) &&
        stream_is_time(stream, stream->writer.retry_ms)) {
        log->wants_roll = true;
        stream_append_control(stream, RECORD_SKIP, OWNER_NONE, NULL);
    }
}

static void drop_first_part(struct stream *stream)
{
    if (!stream_is_in_memory(stream)) {
        MUST(FIFO_PUSH(&stream->tidier.doomed, FIFO_FIRST(&stream->log.extents).segment));
    }
    log_drop(&stream->log, next_part(stream, 0));
}

/* True if events have expired that only a snapshot can let go. */
static bool drop_what_may_go(struct stream *stream)
{
    struct log *log = &stream->log;
    bool in_memory = stream_is_in_memory(stream);
    for (size_t part = next_part(stream, 0); part < log->extents.count;) {
        struct log_place end = FIFO_AT(&log->extents, part).first;
        /* The next part must be on disk, so that the log's end can always be found there. */
        if (end.bytes > pass_done(stream).bytes || end.bytes >= log->committed.bytes) {
            return false;
        }
        bool is_old = retention_ms(stream) != UINT64_MAX &&
                      has_aged(stream, end.event_ms, retention_ms(stream));
        uint64_t size = in_memory ? log->page_bytes - 1 : log->committed.bytes - end.bytes;
        bool is_over = size >= retention_bytes(stream);

        /* A replica that is catching up would have to begin again, so it is given some room. */
        if ((!is_old && !is_over) ||
            (size / 2 < retention_bytes(stream) && lead_still_sends(stream, end.position))) {
            return false;
        }
        if (in_memory || end.bytes <= stream->tidier.covered.bytes) {
            drop_first_part(stream);
            part = next_part(stream, 0);
        } else if (is_old && end.events > log->first.events) {
            return true;
        } else {
            part = next_part(stream, part);
        }
    }
    return false;
}

static void submit(struct stream *stream, struct disk_job *job)
{
    stream->tidier.is_busy = true;
    writer_submit(stream->broker, job);
}

static void tidy_disk(struct stream *stream, bool needs_snapshot)
{
    struct tidier *tidier = &stream->tidier;
    const struct log *log = &stream->log;
    if (tidier->is_busy || stream->broker->draining || !stream_is_time(stream, tidier->retry_ms)) {
        return;
    }
    /* One at a time and in order, so that a crash leaves no hole among the segments. */
    if (tidier->doomed.count > 0) {
        struct disk_job *job = writer_new_job(stream);
        job->action = DISK_UNLINK;
        job->file = segment_name(FIFO_FIRST(&tidier->doomed));
        submit(stream, job);
        return;
    }
    /* Waiting until the log has outgrown the last keeps snapshots to half of what is written. */
    uint64_t grown = log->committed.bytes - tidier->covered.bytes;
    if (tidier->snapshot == NULL &&
        (needs_snapshot || grown >= MAX(tidier->covered_size, log->segment_bytes))) {
        tidier->snapshot = snapshot_begin(stream);
    }
    if (tidier->snapshot == NULL) {
        return;
    }
    portrait_advance(tidier->snapshot);
    if (!tidier->snapshot->is_complete) {
        stream_wake(stream);
    } else if (tidier->snapshot->place.position <= log->synced) {
        struct disk_job *job = writer_new_job(stream);
        snapshot_plan_write(tidier->snapshot, job);
        submit(stream, job);
    }
}

void retention_advance(struct stream *stream)
{
    stream->log.segment_bytes = MIN(stream->broker->config.settings.segment_bytes,
                                    MAX(retention_bytes(stream) / PARTS, KIB));
    uint64_t seed_position = stream->replica.seed_position;
    if (stream->log.extents.count == 0 || stream->log.committed.position < seed_position) {
        return;
    }
    if (stream->is_open) {
        roll_if_old(stream);
    }
    bool needs_snapshot =
        drop_what_may_go(stream) || stream->tidier.covered.position < seed_position;
    if (!stream_is_in_memory(stream)) {
        tidy_disk(stream, needs_snapshot);
    }
}

void retention_finish_job(struct stream *stream, const struct disk_job *job)
{
    struct tidier *tidier = &stream->tidier;
    tidier->is_busy = false;
    stream_wake(stream);
    if (stream->state != STREAM_SERVING) {
        return;
    }
    if (job->error.status != STATUS_OK) {
        struct error notice = job->error;
        error_prefix(&notice, "old segments have to stay for now: ");
        stream_notify(stream, SEVERITY_WARNING, notice.message);
        tidier->retry_ms = stream->broker->now.steady_ms + RETRY_MS;
    } else if (job->action == DISK_UNLINK) {
        FIFO_DROP(&tidier->doomed);
    } else {
        tidier->covered = tidier->snapshot->place;
        tidier->covered_size = tidier->snapshot->size;
    }
    if (job->action == DISK_REPLACE) {
        portrait_free(tidier->snapshot);
        tidier->snapshot = NULL;
    }
}
