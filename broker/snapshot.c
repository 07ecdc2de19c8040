#include "broker/snapshot.h"

#include <stdio.h>

#include "broker/ledger.h"
#include "broker/publisher.h"
#include "proto/base/must.h"

#define MAGIC "SEULASNP"
#define CHUNK_BYTES MIB

enum {
    VERSION = 1
};

static void seal_chunk(struct snapshot *snapshot)
{
    struct slice piece;
    MUST(!snapshot->chunk.failed && slice_copy(&piece, buffer_bytes(&snapshot->chunk)) &&
         ARRAY_PUSH(&snapshot->pieces, piece));
    snapshot->size += piece.bytes.size;
    buffer_clear(&snapshot->chunk);
}

/* Takes the body. Records are numbered, so that a reader misses none. */
static void add(struct stream *stream, enum record_kind kind, uint64_t owner, struct buffer *body)
{
    struct snapshot *snapshot = stream->tidier.snapshot;
    struct record record = {.kind = kind,
                            .position = snapshot->place.position,
                            .owner = owner,
                            .sequence = snapshot->record_count++,
                            .body = buffer_bytes(body)};
    MUST(!body->failed);
    record_encode(&record, stream->log.incarnation,
                  must_have(buffer_reserve(&snapshot->chunk, record_size(&record))));
    snapshot->chunk.size += record_size(&record);
    buffer_release(body);
    if (snapshot->chunk.size >= CHUNK_BYTES) {
        seal_chunk(snapshot);
    }
}

static void add_publisher(const struct publisher *publisher)
{
    struct buffer body = {0};
    wire_pack(&body, &WIRE(Publisher, publisher, .token = publisher->token,
                           .id_attribute = bytes_to_wire(name_bytes(&publisher->id_attribute)),
                           .sequence = publisher->sequence, .stored = publisher->stored)
                          ->base);
    add(publisher->stream, RECORD_PUBLISHER_OPEN, publisher->id, &body);
}

static void add_subscriber(struct subscriber *held)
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
    add(held->stream, RECORD_SUBSCRIBER_OPEN, held->id, &body);
    held->snapshot_at = 0;
    roster_join(&held->stream->tidier.snapshot->unwritten, &held->snapshot_place, held);
}

static void add_header(struct stream *stream)
{
    uint8_t numbers[sizeof(uint32_t) + sizeof(uint64_t)];
    store_u32(numbers, VERSION);
    store_u64(numbers + sizeof(uint32_t), stream->log.incarnation);
    buffer_append_text(&stream->tidier.snapshot->chunk, MAGIC);
    buffer_append(&stream->tidier.snapshot->chunk, bytes_of(numbers, sizeof numbers));
}

void snapshot_begin(struct stream *stream)
{
    stream->tidier.snapshot = must_allocate(sizeof(struct snapshot));
    stream->tidier.snapshot->place = stream->log.committed;
    add_header(stream);
    struct buffer body = {0};
    log_write_extents(&stream->log, &body);
    add(stream, RECORD_EXTENTS, OWNER_NONE, &body);
    catalog_write(&stream->catalog, &body);
    add(stream, RECORD_CATALOG, OWNER_NONE, &body);
    repeats_write(&stream->repeats, &body);
    add(stream, RECORD_IDS, OWNER_NONE, &body);
    size_t at = 0;
    for (struct publisher *publisher; (publisher = map_next(&stream->publishers, &at)) != NULL;) {
        if (publisher->is_logged) {
            add_publisher(publisher);
        }
    }
    at = 0;
    for (struct subscriber *held; (held = map_next(&stream->subscribers, &at)) != NULL;) {
        if (held->is_logged) {
            add_subscriber(held);
        }
    }
}

static void add_some_filters(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    struct buffer body = {0};
    if (subscriptions_describe(stream->subscriptions, subscriber->id, stream->filters.items,
                               &subscriber->snapshot_at, &body)) {
        roster_leave(&stream->tidier.snapshot->unwritten, &subscriber->snapshot_place);
    }
    add(stream, RECORD_HOLDING, subscriber->id, &body);
}

bool snapshot_advance(struct stream *stream)
{
    struct snapshot *snapshot = stream->tidier.snapshot;
    for (uint64_t size = snapshot->size; snapshot->size == size && snapshot->unwritten.count > 0;) {
        add_some_filters(roster_first(&snapshot->unwritten));
    }
    return snapshot->unwritten.count == 0;
}

void snapshot_before_change(struct subscriber *subscriber)
{
    while (subscriber->snapshot_place.member != NULL) {
        add_some_filters(subscriber);
    }
}

void snapshot_plan_write(struct stream *stream, struct disk_job *job)
{
    struct snapshot *snapshot = stream->tidier.snapshot;
    add(stream, RECORD_SNAPSHOT_END, OWNER_NONE, &(struct buffer){0});
    seal_chunk(snapshot);
    job->action = DISK_REPLACE;
    snprintf(job->file.text, sizeof job->file.text, SNAPSHOT_FILE_NAME);
    for (size_t i = 0; i < snapshot->pieces.count; i++) {
        MUST(ARRAY_PUSH(&job->pieces, snapshot->pieces.items[i]));
    }
    snapshot->pieces.count = 0;
}

void snapshot_end(struct stream *stream)
{
    struct snapshot *snapshot = stream->tidier.snapshot;
    if (snapshot == NULL) {
        return;
    }
    while (roster_take(&snapshot->unwritten) != NULL) {
    }
    for (size_t i = 0; i < snapshot->pieces.count; i++) {
        slice_release(&snapshot->pieces.items[i]);
    }
    ARRAY_RELEASE(&snapshot->pieces);
    buffer_release(&snapshot->chunk);
    free(snapshot);
    stream->tidier.snapshot = NULL;
}

uint64_t snapshot_estimate(const struct stream *stream)
{
    size_t items = subscriptions_held(stream->subscriptions) + stream->repeats.order.count +
                   stream->log.extents.count;
    return stream->filter_bytes + 32 * items +
           256 * (stream->subscribers.count + stream->publishers.count);
}

static bool restore_record(struct stream *stream, const struct record *record)
{
    switch (record->kind) {
    case RECORD_EXTENTS:
        return log_read_extents(&stream->log, record->body);
    case RECORD_CATALOG:
        return catalog_read(&stream->catalog, record->body);
    case RECORD_IDS:
        return repeats_read(&stream->repeats, record->body);
    case RECORD_PUBLISHER_OPEN:
    case RECORD_SUBSCRIBER_OPEN:
    case RECORD_HOLDING:
        ledger_apply(stream, record);
        return true;
    default:
        return false;
    }
}

enum status snapshot_restore(struct stream *stream, struct bytes file, struct error *error)
{
    struct cursor cursor = cursor_over(file);
    bool is_ours = bytes_equal(cursor_take(&cursor, strlen(MAGIC)), bytes_from_text(MAGIC));
    if (is_ours && cursor_u32(&cursor) > VERSION) {
        return FAIL(error, STATUS_PROTOCOL,
                    "the file '" SNAPSHOT_FILE_NAME "' is from a later version of seulad");
    }
    stream->log.incarnation = cursor_u64(&cursor);
    struct record record;
    for (uint64_t count = 0;
         is_ours && record_take_checked(&cursor.rest, stream->log.incarnation, &record) &&
         record.sequence == count;
         count++) {
        if (record.kind == RECORD_SNAPSHOT_END) {
            stream->tidier.covered = stream->log.committed;
            stream->tidier.covered_size = file.size;
            return STATUS_OK;
        }
        is_ours = restore_record(stream, &record);
    }
    return FAIL(error, STATUS_DAMAGED, "the file '" SNAPSHOT_FILE_NAME "' is damaged at byte %zu",
                file.size - cursor.rest.size);
}
