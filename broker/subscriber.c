#include "broker/subscriber.h"

#include <inttypes.h>

#include "broker/stream.h"
#include "proto/base/must.h"

#define CREDIT_BYTES (512 * KIB)

/* `chunk` is rebuilt, so that nothing that we have not checked reaches the log. */
static uint64_t append_chunk(struct subscriber *subscriber, const Wire__Change *chunk)
{
    struct stream *stream = subscriber->stream;
    uint64_t position = stream->log.end.position;
    uint64_t from = subscriber->is_placed ? position + 1 : MIN(subscriber->from, position + 1);
    Wire__Subscription *adds = must_allocate(chunk->n_adds * sizeof *adds);
    Wire__Subscription *pointers[CHUNK_FILTERS_MAX];
    for (size_t i = 0; i < chunk->n_adds; i++) {
        adds[i] = *WIRE(Subscription, subscription, .id = chunk->adds[i]->id,
                        .text = chunk->adds[i]->text);
        pointers[i] = &adds[i];
    }
    struct buffer body = {0};
    wire_pack(&body, &WIRE(Change, change, .number = chunk->number, .opens = chunk->opens,
                           .closes = chunk->closes, .removes_all = chunk->removes_all,
                           .n_removes = chunk->n_removes, .removes = chunk->removes,
                           .n_adds = chunk->n_adds, .adds = pointers, .cursor = chunk->cursor,
                           .from = chunk->closes ? from : 0)
                          ->base);
    MUST(!body.failed);
    stream_append(stream, &(struct record){.kind = RECORD_CHANGE,
                                           .count = 1,
                                           .owner = subscriber->id,
                                           .sequence = chunk->number,
                                           .body = buffer_bytes(&body)});
    buffer_release(&body);
    free(adds);
    return position;
}

static void refuse_change(struct subscriber *subscriber, const struct error *reason)
{
    change_end(&subscriber->change, subscriber->stream, CHANGE_REFUSED);
    Wire__Failure failure = wire_failure(reason);
    link_send(subscriber->link, ENVELOPE(CHANGED, Changed, changed, .refusal = &failure));
}

static void take_chunk(struct subscriber *subscriber, const Wire__Change *chunk, size_t cost)
{
    struct held_credit credit = {subscriber->id, append_chunk(subscriber, chunk), cost};
    MUST(FIFO_PUSH(&subscriber->stream->pass.held, credit));
    if (chunk->closes) {
        subscriber->change.stage = CHANGE_CLOSED;
        subscriber->change.closing_position = credit.position;
    }
}

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct subscriber *subscriber = owner;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_CHANGE || message->cost == 0) {
        return link_refuse(message, error);
    }
    const Wire__Change *chunk = message->envelope->change;
    if (subscriber->change.stage == CHANGE_REFUSED && !chunk->opens) {
        link_release(subscriber->link, message->cost);
        return STATUS_OK;
    }
    enum status status =
        change_check(&subscriber->change, subscriber->stream, subscriber->id, chunk, error);
    if (status == STATUS_PROTOCOL) {
        return status;
    }
    if (status == STATUS_OK) {
        take_chunk(subscriber, chunk, message->cost);
        return STATUS_OK;
    }
    if (!chunk->opens) {
        /* Voids the chunks that were logged, so that their filters are let go. */
        append_chunk(subscriber, WIRE(Change, change, .number = chunk->number, .opens = true));
    }
    refuse_change(subscriber, error);
    link_release(subscriber->link, message->cost);
    return STATUS_OK;
}

static void append_close(struct stream *stream, uint64_t id)
{
    stream_append(stream,
                  &(struct record){.kind = RECORD_SUBSCRIBER_CLOSE, .count = 1, .owner = id});
}

static void forget(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    if (subscriber->is_placed) {
        link_send(stream->broker->sequencer, ENVELOPE(REMOVE, Remove, remove, .stream = stream->id,
                                                      .subscriber = subscriber->id));
    }
    change_end(&subscriber->change, stream, CHANGE_REFUSED);
    map_remove(&stream->subscribers, subscriber->id);
    free(subscriber);
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    struct subscriber *subscriber = owner;
    append_close(subscriber->stream, subscriber->id);
    forget(subscriber);
}

void subscriber_close(struct subscriber *subscriber, const struct error *reason)
{
    link_close(subscriber->link, reason);
    ended(subscriber, reason);
}

static enum status choose_start(const struct stream *stream, const Wire__OpenSubscriber *open,
                                uint64_t *from, struct error *error)
{
    if (open->start == WIRE__START__START_NOW) {
        *from = POSITION_NEVER;
    } else if (open->start == WIRE__START__START_FIRST) {
        *from = stream->log.first.position;
    } else if (open->start != WIRE__START__START_POSITION) {
        return FAIL(error, STATUS_INVALID, "this server does not know that kind of start");
    } else if (open->position > stream->log.committed.position) {
        return FAIL(error, STATUS_INVALID,
                    "position %" PRIu64 " is beyond the end of stream '%s', which is %" PRIu64,
                    open->position, stream->name, stream->log.committed.position);
    } else {
        *from = open->position;
    }
    return STATUS_OK;
}

enum status subscriber_accept(struct broker *broker, struct link *link,
                              const Wire__OpenSubscriber *open, struct error *error)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct stream *stream;
    uint64_t from = 0;
    enum status status = stream_open(broker, bytes_from_wire(open->stream),
                                     WIRE__STORAGE__STORAGE_UNSET, &stream, error);
    if (status == STATUS_OK) {
        status = choose_start(stream, open, &from, error);
    }
    if (status != STATUS_OK) {
        return status;
    }
    struct subscriber *subscriber = must_allocate(sizeof *subscriber);
    *subscriber = (struct subscriber){
        .stream = stream, .link = link, .id = stream->log.end.position, .from = from};
    stream_append(stream, &(struct record){
                              .kind = RECORD_SUBSCRIBER_OPEN, .count = 1, .owner = subscriber->id});
    MUST(map_put(&stream->subscribers, subscriber->id, subscriber));
    link_adopt(link, &handler, subscriber, CREDIT_BYTES);
    return STATUS_OK;
}

static void place(struct subscriber *subscriber, uint64_t matched_from)
{
    struct stream *stream = subscriber->stream;
    uint64_t token = random_next(&stream->broker->random);
    subscriber->is_placed = true;
    link_send(stream->broker->sequencer,
              ENVELOPE(PLACE, Place, place, .stream = stream->id, .subscriber = subscriber->id,
                       .token = token, .matched_from = matched_from));
    link_send(subscriber->link,
              ENVELOPE(CHANGED, Changed, changed, .stream = stream->id,
                       .subscriber = subscriber->id, .token = token,
                       .from = MIN(subscriber->from, matched_from), .end = subscriber->id));
}

void subscriber_commit(struct stream *stream, const struct record *record)
{
    subscriptions_apply(stream->subscriptions, record);
    stream->pass.floor_due = record_end(record);
    stream->sweep_due = true;
    struct subscriber *subscriber = map_get(&stream->subscribers, record->owner);
    if (subscriber == NULL || subscriber->change.stage != CHANGE_CLOSED ||
        subscriber->change.closing_position != record->position) {
        return;
    }
    change_end(&subscriber->change, stream, CHANGE_NONE);
    subscriber->changed_at = record->position;
    if (subscriber->is_placed) {
        link_send(subscriber->link, ENVELOPE(CHANGED, Changed, changed, ));
    } else {
        place(subscriber, record_end(record));
    }
}

void subscriber_lose(struct stream *stream, const struct record *record, const struct error *reason)
{
    struct subscriber *subscriber = map_get(&stream->subscribers, record->owner);
    if (record->kind == RECORD_SUBSCRIBER_CLOSE) {
        if (record->owner < stream->log.committed.position) {
            append_close(stream, record->owner);
        }
    } else if (subscriber == NULL) {
        return;
    } else if (record->kind == RECORD_SUBSCRIBER_OPEN) {
        link_close(subscriber->link, reason);
        forget(subscriber);
    } else if (record->sequence == subscriber->change.number &&
               subscriber->change.stage != CHANGE_REFUSED) {
        refuse_change(subscriber, reason);
    }
}

void subscriber_return_credit(struct stream *stream, const struct held_credit *credit)
{
    struct subscriber *subscriber = map_get(&stream->subscribers, credit->subscriber);
    if (subscriber != NULL) {
        link_release(subscriber->link, credit->cost);
    }
}

void subscribers_end(struct stream *stream, const struct error *reason)
{
    size_t at = 0;
    for (struct subscriber *subscriber;
         (subscriber = map_next(&stream->subscribers, &at)) != NULL;) {
        if (reason != NULL) {
            link_close(subscriber->link, reason);
        }
        free(subscriber);
    }
    map_release(&stream->subscribers);
}
