#include "broker/portrait.h"

#include "broker/ledger.h"
#include "broker/publisher.h"
#include "broker/subscriber.h"
#include "proto/base/must.h"

#define LEDGER_PIECE_BYTES (256 * KIB)
#define FILTERS_PIECE_BYTES (64 * KIB)

/* A matcher takes in a record at one go, while the events of its other lanes wait. */
enum {
    FILTERS_PER_SMALL_RECORD = 128
};

static void seal_chunk(struct portrait *portrait)
{
    struct slice piece;
    if (portrait->chunk.size > 0) {
        MUST(slice_copy(&piece, buffer_bytes(&portrait->chunk)) &&
             FIFO_PUSH(&portrait->pieces, piece));
        portrait->size += piece.bytes.size;
        buffer_clear(&portrait->chunk);
    }
}

/* Records are numbered, so that a reader misses none. */
void portrait_add(struct portrait *portrait, enum record_kind kind, uint64_t owner,
                  struct buffer *body)
{
    struct record record = {.kind = kind,
                            .position = portrait->place.position,
                            .owner = owner,
                            .sequence = portrait->record_count++,
                            .body = buffer_bytes(body)};
    MUST(!body->failed);
    record_encode(&record, portrait->stream->log.incarnation,
                  must_have(buffer_reserve(&portrait->chunk, record_size(&record))));
    portrait->chunk.size += record_size(&record);
    buffer_release(body);
    if (portrait->chunk.size >= (portrait->has_ledger ? LEDGER_PIECE_BYTES : FILTERS_PIECE_BYTES)) {
        seal_chunk(portrait);
    }
}

static void add_publisher(struct portrait *portrait, const struct publisher *publisher)
{
    struct buffer body = {0};
    wire_pack(&body, &WIRE(Publisher, publisher, .token = publisher->token,
                           .id_attribute = bytes_to_wire(name_bytes(&publisher->id_attribute)),
                           .sequence = publisher->sequence, .stored = publisher->stored)
                          ->base);
    portrait_add(portrait, RECORD_PUBLISHER_OPEN, publisher->id, &body);
}

static void add_subscriber(struct portrait *portrait, const struct subscriber *held)
{
    struct buffer body = {0};
    wire_pack(&body,
              &WIRE(Subscriber, subscriber, .token = held->token, .last_token = held->last_token,
                    .name = bytes_to_wire(name_bytes(&held->name)), .is_group = held->is_group,
                    .key = bytes_to_wire(name_bytes(&held->key)),
                    .set = bytes_to_wire(name_bytes(&held->set)), .start = held->start,
                    .cursor = held->cursor, .born_at = held->born_at,
                    .change_number = held->change_number, .changed_at = held->changed_at,
                    .next_id = held->next_id)
                   ->base);
    portrait_add(portrait, RECORD_SUBSCRIBER_OPEN, held->id, &body);
}

struct portrait *portrait_new(struct stream *stream, bool has_ledger)
{
    struct portrait *portrait = must_allocate(sizeof *portrait);
    *portrait = (struct portrait){
        .stream = stream, .place = stream->log.committed, .has_ledger = has_ledger};
    roster_join(&stream->portraits, &portrait->stream_place, portrait);
    size_t at = 0;
    if (has_ledger) {
        struct buffer body = {0};
        repeats_write(&stream->repeats, &body);
        portrait_add(portrait, RECORD_IDS, OWNER_NONE, &body);
        for (struct publisher *publisher;
             (publisher = map_next(&stream->publishers, &at)) != NULL;) {
            if (publisher->is_logged) {
                add_publisher(portrait, publisher);
            }
        }
    }
    at = 0;
    for (struct subscriber *held; (held = map_next(&stream->subscribers, &at)) != NULL;) {
        if (held->is_logged) {
            MUST(map_put(&portrait->unposed, held->id, held) &&
                 FIFO_PUSH(&portrait->order, held->id));
        }
        if (held->is_logged && has_ledger) {
            add_subscriber(portrait, held);
        }
    }
    return portrait;
}

void portrait_free(struct portrait *portrait)
{
    if (portrait == NULL) {
        return;
    }
    for (; portrait->pieces.count > 0; FIFO_DROP(&portrait->pieces)) {
        slice_release(&FIFO_FIRST(&portrait->pieces));
    }
    roster_leave(&portrait->stream->portraits, &portrait->stream_place);
    FIFO_RELEASE(&portrait->pieces);
    FIFO_RELEASE(&portrait->order);
    size_t at = 0;
    for (struct sitting *sitting; (sitting = map_next(&portrait->sittings, &at)) != NULL;) {
        free(sitting);
    }
    map_release(&portrait->sittings);
    map_release(&portrait->unposed);
    buffer_release(&portrait->chunk);
    free(portrait);
}

static struct sitting *pose(struct portrait *portrait, uint64_t subscriber)
{
    if (map_get(&portrait->unposed, subscriber) != NULL) {
        map_remove(&portrait->unposed, subscriber);
        MUST(map_put(&portrait->sittings, subscriber,
                     subscriptions_pose(portrait->stream->subscriptions, subscriber,
                                        portrait->place.position)));
    }
    return map_get(&portrait->sittings, subscriber);
}

static void add_some_filters(struct portrait *portrait)
{
    const struct stream *stream = portrait->stream;
    uint64_t subscriber = FIFO_FIRST(&portrait->order);
    struct sitting *sitting = pose(portrait, subscriber);
    struct buffer body = {0};
    if (subscriptions_describe(stream->subscriptions, sitting, stream->filters.items,
                               portrait->has_ledger ? CHUNK_FILTERS_MAX : FILTERS_PER_SMALL_RECORD,
                               &body)) {
        map_remove(&portrait->sittings, subscriber);
        free(sitting);
        FIFO_DROP(&portrait->order);
    }
    portrait_add(portrait, RECORD_HOLDING, subscriber, &body);
}

void portrait_advance(struct portrait *portrait)
{
    for (uint64_t size = portrait->size; portrait->size == size && portrait->order.count > 0;) {
        add_some_filters(portrait);
    }
    if (portrait->order.count == 0 && !portrait->is_complete) {
        if (portrait->has_ledger) {
            portrait_add(portrait, RECORD_SNAPSHOT_END, OWNER_NONE, &(struct buffer){0});
        }
        seal_chunk(portrait);
        portrait->is_complete = true;
        roster_leave(&portrait->stream->portraits, &portrait->stream_place);
    }
}

bool portrait_take(struct portrait *portrait, struct slice *piece)
{
    if (portrait->pieces.count == 0) {
        portrait_advance(portrait);
    }
    if (portrait->pieces.count == 0) {
        return false;
    }
    *piece = FIFO_FIRST(&portrait->pieces);
    FIFO_DROP(&portrait->pieces);
    return true;
}

void portraits_before_change(struct subscriber *subscriber)
{
    for (struct portrait *portrait = roster_first(&subscriber->stream->portraits); portrait != NULL;
         portrait = roster_after(&portrait->stream_place)) {
        pose(portrait, subscriber->id);
    }
}

bool portrait_restore(struct stream *stream, const struct record *record)
{
    if (record->kind == RECORD_IDS) {
        return repeats_read(&stream->repeats, record->body);
    }
    bool is_ledger = record->kind == RECORD_PUBLISHER_OPEN ||
                     record->kind == RECORD_SUBSCRIBER_OPEN || record->kind == RECORD_HOLDING;
    if (is_ledger) {
        ledger_apply(stream, record);
    }
    return is_ledger;
}
