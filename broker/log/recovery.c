#include "broker/log/recovery.h"

#include <inttypes.h>

#include "broker/log/segment.h"
#include "proto/event/batch.h"
#include "proto/wire/wire.h"

enum {
    SECTOR_BYTES = 512
};

/* No segment spans this many positions. Testing that first spares nearly every checksum. */
#define SPAN_MAX (UINT64_C(1) << 40)

/* Looks for a sound record at or after `*offset`, which is past a bad one at `position`. */
static bool find_record(struct bytes file, uint64_t incarnation, uint64_t position, size_t *offset,
                        struct record *record)
{
    for (; *offset + RECORD_HEADER_BYTES <= file.size; ++*offset) {
        struct bytes rest = bytes_after(file, *offset);
        if (record_take(&rest, record) && record->position > position &&
            record->position - position <= SPAN_MAX && record->kind >= RECORD_EVENTS &&
            record->kind <= RECORD_SKIP) {
            rest = bytes_after(file, *offset);
            if (record_take_checked(&rest, incarnation, record)) {
                return true;
            }
        }
    }
    return false;
}

/* Whether some sector in [from, to) is zeros from `from` on, as one that was never written is. */
static bool has_unwritten_sector(struct bytes file, size_t from, size_t to)
{
    static const uint8_t zeros[SECTOR_BYTES];
    for (size_t end; from < to; from = end) {
        end = MIN((from / SECTOR_BYTES + 1) * SECTOR_BYTES, file.size);
        if (end <= to && memcmp(file.data + from, zeros, end - from) == 0) {
            return true;
        }
    }
    return false;
}

/* A power cut may keep some sectors of the last group and lose others, so sound records can follow
 * a torn one. But then none of them was made after that one was synced, and a sector is blank. */
static bool is_torn_tail(const struct log *log, struct bytes file, size_t bad_offset)
{
    uint64_t position = log->end.position;
    size_t offset = bad_offset + 1;
    struct record record;
    for (bool first = true; find_record(file, log->incarnation, position, &offset, &record);
         first = false) {
        if (record.position - record.unsynced > position ||
            (first && !has_unwritten_sector(file, bad_offset, offset))) {
            return false;
        }
        offset += record_size(&record);
    }
    return true;
}

/* With its header lost the incarnation may be too, and then no record can be checked. */
static bool is_torn_header(const struct log *log, struct bytes file)
{
    if (file.size < SEGMENT_HEADER_BYTES) {
        return true;
    }
    if (!has_unwritten_sector(file, 0, MIN(file.size, (size_t)SECTOR_BYTES))) {
        return false;
    }
    if (log->end.position > 0) {
        return is_torn_tail(log, file, 0);
    }
    return file.data[0] == 0 && memcmp(file.data, file.data + 1, file.size - 1) == 0;
}

static enum status check_header(struct log *log, const struct segment_file *file,
                                struct error *error)
{
    struct segment_header header;
    enum status status = segment_header_decode(file->contents, &header, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (header.first != file->first ||
        (log->end.position > 0 && header.incarnation != log->incarnation)) {
        return FAIL(error, STATUS_CONFLICT, "it was renamed, or belongs to another log");
    }
    log->incarnation = header.incarnation;
    return STATUS_OK;
}

static bool unpacks(const ProtobufCMessageDescriptor *type, struct bytes body)
{
    struct arena arena = {0};
    bool is_sound = type == NULL || wire_unpack(type, body, &arena) != NULL;
    arena_release(&arena);
    return is_sound;
}

static bool is_well_formed(const struct record *record, struct names *names)
{
    static const ProtobufCMessageDescriptor *const bodies[RECORD_SKIP + 1] = {
        [RECORD_PUBLISHER_OPEN] = &wire__publisher__descriptor,
        [RECORD_SUBSCRIBER_OPEN] = &wire__subscriber__descriptor,
        [RECORD_CHANGE] = &wire__change__descriptor,
        [RECORD_TAKE] = &wire__take__descriptor,
        [RECORD_CURSORS] = &wire__cursors__descriptor,
    };
    if (record->kind != RECORD_EVENTS) {
        return record->kind > RECORD_EVENTS && record->kind <= RECORD_SKIP &&
               (record->count == 1 || (record->kind == RECORD_SKIP && record->count > 0)) &&
               unpacks(bodies[record->kind], record->body);
    }
    uint32_t count;
    return batch_validate(record->body, &LIMITS_CEILING, names, &count, NULL) == STATUS_OK &&
           count == record->count;
}

/* Returns the offset of the first record that it could not take. */
static size_t read_records(struct log *log, const struct segment_file *file, size_t offset,
                           const struct recovery_observer *observer, bool *is_sound)
{
    struct names names = {0};
    struct bytes rest = bytes_after(file->contents, offset);
    struct record record;
    while ((*is_sound = record_take_checked(&rest, log->incarnation, &record)) &&
           record.position == log->end.position && is_well_formed(&record, &names)) {
        log_restore(log, &record, file->first, offset);
        observer->see(observer->owner, &record, &names);
        offset += record_size(&record);
    }
    names_release(&names);
    return offset;
}

/* How much of the segment the log has already, from a snapshot, or 0. */
static size_t known_bytes(const struct log *log, uint64_t segment)
{
    size_t end = log_find_segment(log, segment + 1);
    const struct extent *last = end == 0 ? NULL : &FIFO_AT(&log->extents, end - 1);
    return end > 0 && last->segment == segment ? last->offset + last->size : 0;
}

enum status recovery_read(struct log *log, const struct segment_file *file,
                          const struct recovery_observer *observer, size_t *kept_bytes,
                          struct error *error)
{
    struct file_name name = segment_name(file->first);
    *kept_bytes = 0;
    size_t known = known_bytes(log, file->first);
    if (known > file->contents.size) {
        return FAIL(error, STATUS_DAMAGED, "%s has been cut short of byte %zu", name.text, known);
    }
    if (known == 0 && file->first != log->end.position) {
        return FAIL(error, STATUS_DAMAGED,
                    "the log ends at position %" PRIu64 ", but the next segment is %s",
                    log->end.position, name.text);
    }
    enum status status = check_header(log, file, error);
    if (status == STATUS_DAMAGED && known == 0 && file->is_last &&
        is_torn_header(log, file->contents)) {
        return STATUS_OK;
    }
    if (status != STATUS_OK) {
        error_prefix(error, "%s cannot be read: ", name.text);
        return error->status = STATUS_DAMAGED;
    }
    bool is_sound;
    size_t offset =
        read_records(log, file, MAX(known, (size_t)SEGMENT_HEADER_BYTES), observer, &is_sound);
    if (offset < file->contents.size &&
        (is_sound || !file->is_last || !is_torn_tail(log, file->contents, offset))) {
        return FAIL(error, STATUS_DAMAGED, "%s is damaged at byte %zu (position %" PRIu64 ")",
                    name.text, offset, log->end.position);
    }
    *kept_bytes = offset > SEGMENT_HEADER_BYTES ? offset : 0;
    return STATUS_OK;
}
