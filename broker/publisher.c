#include "broker/publisher.h"

#include <inttypes.h>

#include "broker/pass/pass.h"
#include "broker/stream.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"

/* The node's publishers share this much credit, within bounds for each. */
#define NODE_CREDIT_BYTES (128 * MIB)
#define CREDIT_BYTES_MIN (64 * KIB)
#define CREDIT_BYTES_MAX (2 * MIB)

static size_t fair_credit(const struct broker *broker)
{
    return MAX(CREDIT_BYTES_MIN, MIN(NODE_CREDIT_BYTES / broker->publishers, CREDIT_BYTES_MAX));
}

static void mark_absent(struct publisher *publisher)
{
    struct stream *stream = publisher->stream;
    publisher->absent_ms = stream->broker->now.steady_ms;
    roster_join(&stream->absent_publishers, &publisher->absent_place, publisher);
    stream_wake(stream);
}

static void forget_link(struct publisher *publisher)
{
    struct stream *stream = publisher->stream;
    publisher->link = NULL;
    publisher->owed_credit = 0;
    FIFO_RELEASE(&publisher->arrivals);
    waiter_cancel(&publisher->opening, stream);
    roster_leave(&stream->unacknowledged, &publisher->unacknowledged_place);
    roster_leave(&stream->throttled, &publisher->throttled_place);
    stream->broker->publishers--;
    stream->linked_publishers--;
    mark_absent(publisher);
}

static void end_link(struct publisher *publisher, const struct error *reason)
{
    if (publisher->link != NULL) {
        link_close(publisher->link, reason);
        forget_link(publisher);
    }
}

static void send_opened(void *owner, const struct error *failure)
{
    struct publisher *publisher = owner;
    struct stream *stream = publisher->stream;
    if (failure != NULL) {
        end_link(publisher, failure);
        return;
    }
    link_send(publisher->link,
              ENVELOPE(OPENED, Opened, opened, .incarnation = stream->log.incarnation,
                       .publisher = publisher->id));
    /* Credit comes by this way too, or a run of brief publishers would never be slowed. */
    roster_join(&stream->unacknowledged, &publisher->unacknowledged_place, publisher);
    publishers_acknowledge(stream);
}

struct publisher *publisher_new(struct stream *stream, uint64_t id, const Wire__Publisher *facts)
{
    struct publisher *publisher = must_allocate(sizeof *publisher);
    *publisher =
        (struct publisher){.stream = stream,
                           .id = id,
                           .token = facts->token,
                           .id_attribute = name_of_bytes(bytes_from_wire(facts->id_attribute)),
                           .sequence = facts->sequence,
                           .stored = facts->stored,
                           .received = facts->sequence,
                           .opening = {.done = send_opened, .owner = publisher}};
    MUST(map_put(&stream->publishers, id, publisher));
    mark_absent(publisher);
    return publisher;
}

void publisher_free(struct publisher *publisher)
{
    roster_leave(&publisher->stream->absent_publishers, &publisher->absent_place);
    map_remove(&publisher->stream->publishers, publisher->id);
    free(publisher);
}

static void close_publisher(struct publisher *publisher)
{
    publisher->is_closing = true;
    roster_leave(&publisher->stream->absent_publishers, &publisher->absent_place);
    stream_append_control(publisher->stream, RECORD_PUBLISHER_CLOSE, publisher->id, NULL);
}

static void append_batch(struct publisher *publisher, struct record *record)
{
    struct stream *stream = publisher->stream;
    const struct names *names = &stream->broker->names;
    struct buffer kept = {0};
    if (publisher->id_attribute.text[0] != '\0') {
        uint32_t count = record->count;
        record->count = repeats_sift(&stream->repeats, record->body, names,
                                     name_bytes(&publisher->id_attribute), &kept);
        record->body = buffer_bytes(&kept);
        stream->counts[COUNT_REPEATS] += count - record->count;
    }
    if (record->count == 0) {
        record->kind = RECORD_REPEATS;
        record->count = 1;
        record->body.size = 0;
    }
    stream_append(stream, record);
    if (record->kind == RECORD_EVENTS) {
        catalog_note(&stream->catalog, record, names);
    }
    buffer_release(&kept);
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct publisher *publisher = owner;
    struct broker *broker = publisher->stream->broker;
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
    /* The log has this one from an earlier link, and its commit answers both. */
    if (record.sequence <= publisher->received) {
        link_release(publisher->link, message->cost);
        return STATUS_OK;
    }
    if (record.sequence != publisher->received + 1) {
        return FAIL(error, STATUS_PROTOCOL, "batch %" PRIu64 " came after batch %" PRIu64,
                    record.sequence, publisher->received);
    }
    uint64_t received_ns = cluster_clock_ns(broker->cluster);
    enum status status = batch_validate(record.body, &broker->config.settings.limits,
                                        &broker->names, &record.count, error);
    if (status == STATUS_OK) {
        MUST(FIFO_PUSH(&publisher->arrivals,
                       (struct arrival){message->cost, record.count, received_ns}));
        append_batch(publisher, &record);
        publisher->received++;
    }
    return status;
}

static void ended(void *owner, const struct error *reason)
{
    forget_link(owner);
    if (reason->status != STATUS_UNAVAILABLE) {
        close_publisher(owner);
    }
}

static void adopt(struct publisher *publisher, struct link *link)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct stream *stream = publisher->stream;
    end_link(publisher, NULL);
    roster_leave(&stream->absent_publishers, &publisher->absent_place);
    publisher->link = link;
    stream->broker->publishers++;
    stream->linked_publishers++;
    link_adopt(link, &handler, publisher, 0);
}

static enum status resume(struct broker *broker, struct link *link, const Wire__OpenPublisher *open,
                          struct error *error)
{
    struct stream *stream;
    enum status status =
        stream_rejoin(broker, bytes_from_wire(open->stream), open->resume, &stream, error);
    if (status != STATUS_OK) {
        return error->status = status == STATUS_RESET ? STATUS_EXPIRED : status;
    }
    struct publisher *publisher = map_get(&stream->publishers, open->resume->id);
    if (publisher == NULL || !publisher->is_logged || publisher->is_closing ||
        publisher->token != open->token) {
        return FAIL(error, STATUS_EXPIRED, "the publisher was away for more than client-timeout");
    }
    if (open->resume->sequence > publisher->sequence) {
        return FAIL(error, STATUS_RESET,
                    "stream '%s' has lost events that it had acknowledged, as a power cut can "
                    "cause with sync=1s",
                    stream->name);
    }
    adopt(publisher, link);
    send_opened(publisher, NULL);
    return STATUS_OK;
}

enum status publisher_accept(struct broker *broker, struct link *link,
                             const Wire__OpenPublisher *open, struct error *error)
{
    if (open->resume != NULL) {
        return resume(broker, link, open, error);
    }
    struct stream *stream;
    enum status status = open->id_attribute.len == 0
                             ? STATUS_OK
                             : name_check_path(bytes_from_wire(open->id_attribute), error);
    if (status == STATUS_OK) {
        status = stream_open(broker, bytes_from_wire(open->stream), WIRE__STORAGE__STORAGE_UNSET,
                             &stream, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    const Wire__Publisher *facts =
        WIRE(Publisher, publisher, .token = open->token, .id_attribute = open->id_attribute);
    struct publisher *publisher = publisher_new(stream, stream->log.end.position, facts);
    stream_append_control(stream, RECORD_PUBLISHER_OPEN, publisher->id, &facts->base);
    adopt(publisher, link);
    waiter_begin(&publisher->opening, stream);
    return STATUS_OK;
}

void publisher_note_commit(struct publisher *publisher)
{
    publisher->received = MAX(publisher->received, publisher->sequence);
    if (publisher->arrivals.count > publisher->received - publisher->sequence) {
        struct broker *broker = publisher->stream->broker;
        const struct arrival *arrival = &FIFO_FIRST(&publisher->arrivals);
        histogram_add(&broker->timings.publishing,
                      elapsed_ns(arrival->received_ns, cluster_clock_ns(broker->cluster)),
                      arrival->events);
        publisher->owed_credit += arrival->cost;
        FIFO_DROP(&publisher->arrivals);
    }
    if (publisher->link != NULL) {
        roster_join(&publisher->stream->unacknowledged, &publisher->unacknowledged_place,
                    publisher);
    }
}

void publisher_lose(struct stream *stream, const struct record *record, const struct error *reason)
{
    struct publisher *publisher = map_get(&stream->publishers, record->owner);
    if (publisher == NULL) {
        return;
    }
    end_link(publisher, reason);
    publisher->received = publisher->sequence;
    if (record->kind == RECORD_PUBLISHER_OPEN) {
        publisher_free(publisher);
    } else if (record->kind == RECORD_PUBLISHER_CLOSE) {
        close_publisher(publisher);
    }
}

void publishers_acknowledge(struct stream *stream)
{
    for (struct publisher *publisher; (publisher = roster_take(&stream->unacknowledged)) != NULL;) {
        link_send(publisher->link,
                  ENVELOPE(ACKNOWLEDGE, Acknowledge, acknowledge, .sequence = publisher->sequence,
                           .stored = publisher->stored));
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

void publishers_expire(struct stream *stream)
{
    for (struct publisher *publisher;
         (publisher = roster_first(&stream->absent_publishers)) != NULL &&
         stream_has_outwaited(stream, publisher->absent_ms);) {
        close_publisher(publisher);
    }
}

void publishers_dismiss(struct stream *stream, const struct error *reason)
{
    ARRAY(struct publisher *) unlogged = {0};
    size_t place = 0;
    for (struct publisher *publisher;
         (publisher = map_next(&stream->publishers, &place)) != NULL;) {
        end_link(publisher, reason);
        mark_absent(publisher);
        publisher->is_closing = false;
        publisher->received = publisher->sequence;
        MUST(publisher->is_logged || ARRAY_PUSH(&unlogged, publisher));
    }
    for (size_t i = 0; i < unlogged.count; i++) {
        publisher_free(unlogged.items[i]);
    }
    ARRAY_RELEASE(&unlogged);
}

void publishers_free(struct stream *stream)
{
    while (stream->absent_publishers.count > 0) {
        publisher_free(roster_take(&stream->absent_publishers));
    }
    map_release(&stream->publishers);
}
