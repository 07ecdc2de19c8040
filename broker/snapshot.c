#include "broker/snapshot.h"

#include <stdio.h>

#include "proto/base/must.h"

#define MAGIC "SEULASNP"

enum {
    VERSION = 1
};

struct portrait *snapshot_begin(struct stream *stream)
{
    struct portrait *snapshot = portrait_new(stream, true);
    struct buffer body = {0};
    log_write_extents(&stream->log, &body);
    portrait_add(snapshot, RECORD_EXTENTS, OWNER_NONE, &body);
    catalog_write(&stream->catalog, &body);
    portrait_add(snapshot, RECORD_CATALOG, OWNER_NONE, &body);
    return snapshot;
}

void snapshot_plan_write(struct portrait *snapshot, struct disk_job *job)
{
    struct slice piece;
    uint8_t *header =
        must_have(slice_allocate(&piece, strlen(MAGIC) + sizeof(uint32_t) + sizeof(uint64_t)));
    header = mempcpy(header, MAGIC, strlen(MAGIC));
    store_u32(header, VERSION);
    store_u64(header + sizeof(uint32_t), snapshot->stream->log.incarnation);
    job->action = DISK_REPLACE;
    snprintf(job->file.text, sizeof job->file.text, SNAPSHOT_FILE_NAME);
    do {
        MUST(ARRAY_PUSH(&job->pieces, piece));
    } while (portrait_take(snapshot, &piece));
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
    default:
        return portrait_restore(stream, record);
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
            stream->journal.base = stream->log.committed.position;
            return STATUS_OK;
        }
        is_ours = restore_record(stream, &record);
    }
    return FAIL(error, STATUS_DAMAGED, "the file '" SNAPSHOT_FILE_NAME "' is damaged at byte %zu",
                file.size - cursor.rest.size);
}
