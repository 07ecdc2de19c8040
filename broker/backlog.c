#include "broker/backlog.h"

#include "broker/commit.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
#include "proto/base/must.h"

static struct subscriber *find_subscriber(const struct broker *broker, uint64_t stream_id,
                                          uint64_t id)
{
    const struct stream *stream = stream_serving(broker, stream_id);
    return stream == NULL ? NULL : map_get(&stream->subscribers, id);
}

void backlog_load(struct broker *broker, const Wire__Load *load)
{
    const struct subscriber *subscriber = find_subscriber(broker, load->stream, load->subscriber);
    if (subscriber == NULL) {
        return;
    }
    const struct stream *stream = subscriber->stream;
    uint32_t slots[CHUNK_FILTERS_MAX];
    size_t listed = subscriptions_list(stream->subscriptions, subscriber->id, load->first_id, slots,
                                       CHUNK_FILTERS_MAX);
    Wire__Subscription *items = must_allocate(listed * sizeof *items);
    Wire__Subscription *pointers[CHUNK_FILTERS_MAX];
    size_t count = 0;
    for (size_t text_bytes = 0; count < listed && text_bytes < CHUNK_TEXT_BYTES; count++) {
        const struct subscription *held = &subscriptions_slots(stream->subscriptions)[slots[count]];
        struct bytes text = stream->filters.items[slots[count]];
        items[count] = *WIRE(Subscription, subscription, .id = held->id,
                             .text = bytes_to_wire(text), .from = held->from, .until = held->until);
        pointers[count] = &items[count];
        text_bytes += text.size;
    }
    link_send(broker->sequencer,
              ENVELOPE(LOADED, Loaded, loaded, .stream = stream->id, .subscriber = subscriber->id,
                       .n_subscriptions = count, .subscriptions = pointers,
                       .as_of = stream->log.committed.position));
    free(items);
}

static void send_records(const struct subscriber *subscriber, uint64_t first, struct slice records)
{
    const struct stream *stream = subscriber->stream;
    link_send_bulk(stream->broker->sequencer,
                   ENVELOPE(RECORDS, Records, records, .stream = stream->id,
                            .subscriber = subscriber->id, .first = first,
                            .changed_at = subscriber->changed_at),
                   records);
}

void backlog_read(struct broker *broker, const Wire__Read *read)
{
    const struct subscriber *subscriber = find_subscriber(broker, read->stream, read->subscriber);
    if (subscriber == NULL) {
        return;
    }
    const struct log *log = &subscriber->stream->log;
    MUST(read->position < log->committed.position);
    size_t extent = log_find(log, read->position);
    if (extent < log->evicted) {
        struct disk_job *job = commit_new_job(subscriber->stream);
        job->subscriber = subscriber->id;
        log_plan_read(log, extent, job);
        commit_submit(broker, job);
        return;
    }
    struct log_place place = FIFO_AT(&log->extents, extent).first;
    uint64_t first = place.position;
    send_records(subscriber, first, log_view(log, &place, log->committed));
}

void backlog_finish_job(struct stream *stream, const struct disk_job *job)
{
    struct subscriber *subscriber = find_subscriber(stream->broker, stream->id, job->subscriber);
    if (subscriber == NULL) {
        return;
    }
    struct error error = job->error;
    if (error.status == STATUS_OK && log_check_read(&stream->log, job, &error) == STATUS_OK) {
        send_records(subscriber, job->position, job->pieces.items[0]);
    } else if (error.status == STATUS_DAMAGED) {
        stream_stop(stream, &error);
    } else {
        stream_notify(stream, error.message);
        subscriber_close(subscriber, &error);
    }
}
