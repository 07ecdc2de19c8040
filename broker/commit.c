#include "broker/commit.h"

#include "broker/cursors.h"
#include "broker/holder.h"
#include "broker/ledger.h"
#include "broker/pass/pass.h"
#include "broker/publisher.h"
#include "broker/replica/following.h"
#include "broker/replica/lead.h"
#include "broker/stream.h"
#include "broker/waiter.h"
#include "proto/base/must.h"

enum {
    RETRY_MS = 1000
};

static void commit(struct stream *stream, uint64_t position)
{
    struct log *log = &stream->log;
    uint64_t bytes_before = log->committed.bytes;
    while (log->committed.position < position) {
        struct log_place place = log->committed;
        struct bytes records = log_view(log, &place, log->written).bytes;
        for (struct record record;
             log->committed.position < position && record_take(&records, &record);) {
            log_place_pass(&log->committed, &record);
            if (stream->is_open && record.kind == RECORD_EVENTS) {
                stream->counts[COUNT_PUBLISHED] += record.count;
                stream->counts[COUNT_PUBLISHED_BYTES] += record.body.size;
            }
            if (record.position >= stream->replica.seed_position) {
                ledger_apply(stream, &record);
            }
        }
    }
    if (stream->is_open) {
        stream->broker->backlog_bytes += log->committed.bytes - bytes_before;
        if (log->committed.bytes > bytes_before) {
            pass_note_commit(stream);
        }
        publishers_acknowledge(stream);
        waiters_release_committed(stream);
    }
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

static void roll_back(struct stream *stream)
{
    const struct error *failure = stream->writer.failure;
    struct buffer lost = {0};
    copy_uncommitted(&stream->log, &lost);
    log_cut(&stream->log, stream->log.written);
    repeats_roll_back(&stream->repeats);

    for (; stream->held.count > 0 && FIFO_LAST(&stream->held).position >= stream->log.end.position;
         stream->held.count--) {
        holder_return_credit(stream, &FIFO_LAST(&stream->held));
    }
    /* The host keeps room for other records, so it was only the events' company that failed them.
     */
    struct error reason = *failure;
    reason.status = stream->writer.has_failed_events ? STATUS_UNAVAILABLE : reason.status;
    struct bytes records = buffer_bytes(&lost);
    for (struct record record; record_take(&records, &record);) {
        if (record_is_publishers(&record)) {
            publisher_lose(stream, &record, failure);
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

static uint64_t commit_point(const struct stream *stream)
{
    if (stream->replica.lead != NULL) {
        return lead_commit_point(stream);
    }
    if (stream->replica.following != NULL) {
        return following_commit_point(stream);
    }
    return stream_is_alone(stream) ? stream->log.written.position : 0;
}

void commit_advance(struct stream *stream)
{
    struct log *log = &stream->log;
    struct writer *writer = &stream->writer;
    if (stream_is_in_memory(stream) && !writer->wants_copy_file && !writer->is_saving) {
        log->written = log->end;
        log->synced = log->end.position;
    }
    commit(stream, commit_point(stream));
    if (writer->failure == NULL || (stream->is_open && log->committed.bytes < log->written.bytes)) {
        return;
    }
    lead_thaw(stream);
    if (stream->is_open) {
        roll_back(stream);
    } else {
        following_end(stream, writer->failure);
        log_cut(log, log->written);
    }
    /* Whatever was appended again waits for company, or a failing disk would keep us busy. */
    bool may_go_on = stream->is_open && writer->has_failed_events;
    writer->retry_ms = may_go_on ? 0 : stream->broker->now.steady_ms + RETRY_MS;
    free(writer->failure);
    writer->failure = NULL;
}
