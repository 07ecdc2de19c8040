#include "proto/log/record.h"

#include "proto/base/hash.h"

static uint64_t checksum_of(const uint8_t *record, size_t size, uint64_t incarnation)
{
    return hash_bytes(bytes_after(bytes_of(record, size), sizeof(uint64_t)), incarnation);
}

void record_encode(const struct record *record, uint64_t incarnation, uint8_t *to)
{
    store_u64(to + 8, record->position);
    store_u64(to + 16, record->unix_ms);
    store_u64(to + 24, record->owner);
    store_u64(to + 32, record->sequence);
    store_u32(to + 40, (uint32_t)record->body.size);
    store_u32(to + 44, record->count);
    store_u32(to + 48, record->epoch);
    store_u32(to + 52, record->unsynced);
    to[56] = (uint8_t)record->kind;
    store_u32(to + 57, record->uncommitted);
    if (record->body.size > 0) {
        memcpy(to + RECORD_HEADER_BYTES, record->body.data, record->body.size);
    }
    store_u64(to, checksum_of(to, record_size(record), incarnation));
}

bool record_take(struct bytes *records, struct record *record)
{
    const uint8_t *from = records->data;
    if (records->size < RECORD_HEADER_BYTES ||
        load_u32(from + 40) > records->size - RECORD_HEADER_BYTES) {
        return false;
    }
    *record = (struct record){
        .position = load_u64(from + 8),
        .unix_ms = load_u64(from + 16),
        .owner = load_u64(from + 24),
        .sequence = load_u64(from + 32),
        .count = load_u32(from + 44),
        .epoch = load_u32(from + 48),
        .unsynced = load_u32(from + 52),
        .uncommitted = load_u32(from + 57),
        .kind = (enum record_kind)from[56],
        .body = bytes_of(from + RECORD_HEADER_BYTES, load_u32(from + 40)),
    };
    *records = bytes_after(*records, record_size(record));
    return true;
}

bool record_take_checked(struct bytes *records, uint64_t incarnation, struct record *record)
{
    struct bytes rest = *records;
    if (!record_take(&rest, record) ||
        load_u64(records->data) != checksum_of(records->data, record_size(record), incarnation)) {
        return false;
    }
    *records = rest;
    return true;
}
