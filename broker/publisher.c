#include "broker/publisher.h"

#include <inttypes.h>

#include "broker/pass.h"
#include "broker/stream.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

/* The node's publishers share this much credit, within bounds for each. */
#define NODE_CREDIT_BYTES (128 * MIB)
#define CREDIT_BYTES_MIN (64 * KIB)
#define CREDIT_BYTES_MAX (2 * MIB)

struct publisher {
    struct stream *stream;
    struct link *link;
    uint64_t id;
    uint64_t received;  /* The sequence of its last batch. */
    uint64_t committed; /* The same, of those that have committed. */
    FIFO(size_t) costs; /* Of the batches between those two. */
    size_t owed_credit;
    struct roster_place unacknowledged_place;
    struct roster_place throttled_place;
};

static size_t fair_credit(const struct broker *broker)
{
    return MAX(CREDIT_BYTES_MIN, MIN(NODE_CREDIT_BYTES / broker->publishers, CREDIT_BYTES_MAX));
}

static void discard(struct publisher *publisher)
{
    struct stream *stream = publisher->stream;
    roster_leave(&stream->unacknowledged, &publisher->unacknowledged_place);
    roster_leave(&stream->throttled, &publisher->throttled_place);
    stream->broker->publishers--;
    FIFO_RELEASE(&publisher->costs);
    free(publisher);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct publisher *publisher = owner;
    struct stream *stream = publisher->stream;
    struct broker *broker = stream->broker;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_PUBLISH || message->cost == 0) {
        return link_refuse(message, error);
    }
    if (broker->draining) {
        return STATUS_OK;
    }
    struct record record = {.kind = RECORD_EVENTS,
                            .owner = publisher->id,
                            .sequence = message->envelope->publish->sequence,
                            .body = message->bulk.bytes};
    if (record.sequence != publisher->received + 1) {
        return FAIL(error, STATUS_PROTOCOL, "batch %" PRIu64 " came after batch %" PRIu64,
                    record.sequence, publisher->received);
    }
    enum status status = batch_validate(record.body, &broker->config.settings.limits,
                                        &broker->names, &record.count, error);
    if (status != STATUS_OK) {
        return status;
    }
    stream_append(stream, &record);
    catalog_note(&stream->catalog, &record, &broker->names);
    publisher->received++;
    MUST(FIFO_PUSH(&publisher->costs, message->cost));
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct publisher *publisher = owner;
    stream_append(
        publisher->stream,
        &(struct record){.kind = RECORD_PUBLISHER_CLOSE, .count = 1, .owner = publisher->id});
    map_remove(&publisher->stream->publishers, publisher->id);
    discard(publisher);
}

enum status publisher_accept(struct broker *broker, struct link *link,
                             const Wire__OpenPublisher *open, struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct stream *stream;
    enum status status = stream_open(broker, bytes_from_wire(open->stream),
                                     WIRE__STORAGE__STORAGE_UNSET, &stream, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct publisher *publisher = must_allocate(sizeof *publisher);
    *publisher = (struct publisher){.stream = stream, .link = link, .id = stream->log.end.position};
    stream_append(stream, &(struct record){
                              .kind = RECORD_PUBLISHER_OPEN, .count = 1, .owner = publisher->id});
    MUST(map_put(&stream->publishers, publisher->id, publisher));
    broker->publishers++;
    link_adopt(link, &handler, publisher, 0);
    /* Or a run of brief publishers, each with its first credit, would never be slowed. */
    roster_join(&stream->throttled, &publisher->throttled_place, publisher);
    publishers_unthrottle(stream);
    return STATUS_OK;
}

void publisher_commit(struct stream *stream, const struct record *record)
{
    struct publisher *publisher = map_get(&stream->publishers, record->owner);
    if (publisher == NULL) {
        return;
    }
    if (record->kind == RECORD_PUBLISHER_OPEN) {
        link_send(publisher->link, ENVELOPE(OPENED, Opened, opened, .publisher = publisher->id));
    } else {
        publisher->committed = record->sequence;
        publisher->owed_credit += FIFO_FIRST(&publisher->costs);
        FIFO_DROP(&publisher->costs);
        roster_join(&stream->unacknowledged, &publisher->unacknowledged_place, publisher);
    }
}

void publisher_lose(struct stream *stream, const struct record *record, const struct error *reason)
{
    struct publisher *publisher = map_get(&stream->publishers, record->owner);
    if (publisher != NULL) {
        link_close(publisher->link, reason);
        map_remove(&stream->publishers, publisher->id);
        discard(publisher);
    }
}

void publishers_acknowledge(struct stream *stream)
{
    for (struct publisher *publisher; (publisher = roster_take(&stream->unacknowledged)) != NULL;) {
        link_send(publisher->link, ENVELOPE(ACKNOWLEDGE, Acknowledge, acknowledge,
                                            .sequence = publisher->committed));
        roster_join(&stream->throttled, &publisher->throttled_place, publisher);
    }
    publishers_unthrottle(stream);
}

void publishers_unthrottle(struct stream *stream)
{
    while (stream->throttled.count > 0 && !pass_is_behind(stream)) {
        struct publisher *publisher = roster_take(&stream->throttled);
        link_set_window(publisher->link, fair_credit(stream->broker));
        link_release(publisher->link, publisher->owed_credit);
        publisher->owed_credit = 0;
    }
}

void publishers_end(struct stream *stream, const struct error *reason)
{
    size_t place = 0;
    for (struct publisher *publisher;
         (publisher = map_next(&stream->publishers, &place)) != NULL;) {
        if (reason != NULL) {
            link_close(publisher->link, reason);
        }
        discard(publisher);
    }
    map_release(&stream->publishers);
}
