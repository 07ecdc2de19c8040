#include "broker/log/log.h"

#include <inttypes.h>

#include "broker/log/segment.h"
#include "proto/base/must.h"

/* Small records share a page of this size, and a larger one has its own. */
#define PAGE_BYTES (64 * KIB)
#define READ_BYTES MIB
/* Extents on disk are joined up to this size, so that a long log needs few. */
#define JOINED_BYTES (READ_BYTES / 2)

void log_release(struct log *log)
{
    for (size_t i = 0; i < log->extents.count; i++) {
        slice_release(&FIFO_AT(&log->extents, i).page);
    }
    FIFO_RELEASE(&log->extents);
    log->evicted = 0;
    log->page_bytes = 0;
}

static uint64_t end_bytes(const struct extent *extent)
{
    return extent->first.bytes + extent->size;
}

static struct extent *last_extent(const struct log *log)
{
    return log->extents.count == 0 ? NULL : &FIFO_LAST(&log->extents);
}

static void free_page(struct log *log, struct extent *extent)
{
    log->page_bytes -= extent->page.bytes.size;
    slice_release(&extent->page);
}

static struct extent *extent_with_room(struct log *log, size_t size)
{
    struct extent next = {
        .first = log->end, .segment = log->end.position, .offset = SEGMENT_HEADER_BYTES};
    struct extent *last = last_extent(log);
    if (log->extents.count > 0 && !log->wants_roll &&
        last->offset + last->size < log->segment_bytes) {
        if (last->size + size <= last->page.bytes.size) {
            return last;
        }
        next.segment = last->segment;
        next.offset = last->offset + last->size;
    }
    must_have(slice_allocate(&next.page, MAX(size, PAGE_BYTES)));
    log->wants_roll = false;
    log->page_bytes += next.page.bytes.size;
    MUST(FIFO_PUSH(&log->extents, next));
    return last_extent(log);
}

void log_append(struct log *log, struct record *record)
{
    record->position = log->end.position;
    record->unsynced = (uint32_t)MIN(log->end.position - log->synced, UINT32_MAX);
    record->uncommitted = (uint32_t)MIN(log->end.position - log->committed.position, UINT32_MAX);
    struct extent *extent = extent_with_room(log, record_size(record));
    /* Other holders of the page see only the records before this one. */
    record_encode(record, log->incarnation, (uint8_t *)extent->page.bytes.data + extent->size);
    extent->size += record_size(record);
    log_place_pass(&log->end, record);
}

void log_restore(struct log *log, const struct record *record, uint64_t segment, uint64_t offset)
{
    const struct extent *last = last_extent(log);
    if (log->extents.count == 0 || last->segment != segment || last->size >= JOINED_BYTES) {
        MUST(FIFO_PUSH(&log->extents,
                       (struct extent){.first = log->end, .segment = segment, .offset = offset}));
        log->evicted++;
    }
    FIFO_LAST(&log->extents).size += record_size(record);
    log_place_pass(&log->end, record);
    log->committed = log->written = log->end;
    log->synced = log->end.position;
}

size_t log_find(const struct log *log, uint64_t position)
{
    size_t low = 0;
    size_t high = log->extents.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (FIFO_AT(&log->extents, middle).first.position <= position) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t log_find_segment(const struct log *log, uint64_t position)
{
    size_t low = 0;
    size_t high = log->extents.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (FIFO_AT(&log->extents, middle).segment < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct log_place log_extent_end(const struct log *log, size_t extent)
{
    return end_bytes(&FIFO_AT(&log->extents, extent)) < log->committed.bytes
               ? FIFO_AT(&log->extents, extent + 1).first
               : log->committed;
}

struct slice log_view(const struct log *log, struct log_place *place, struct log_place limit)
{
    size_t number = log_find(log, place->position);
    const struct extent *extent = &FIFO_AT(&log->extents, number);
    MUST(place->bytes < limit.bytes && extent->page.blob != NULL);
    struct log_place from = *place;
    *place = limit.bytes <= end_bytes(extent) ? limit : FIFO_AT(&log->extents, number + 1).first;
    const uint8_t *start = extent->page.bytes.data + (from.bytes - extent->first.bytes);
    return (struct slice){bytes_of(start, place->bytes - from.bytes), extent->page.blob};
}

static uint64_t segment_at(const struct log *log, struct log_place place)
{
    return FIFO_AT(&log->extents, log_find(log, place.position)).segment;
}

struct log_place log_plan_write(const struct log *log, struct disk_job *job)
{
    struct log_place place = log->written;
    const struct extent *extent = &FIFO_AT(&log->extents, log_find(log, place.position));
    job->action = DISK_APPEND;
    job->file = segment_name(extent->segment);
    job->offset = extent->offset + (place.bytes - extent->first.bytes);
    if (job->offset == SEGMENT_HEADER_BYTES) {
        struct slice header;
        segment_header_encode(&(struct segment_header){log->incarnation, extent->segment},
                              must_have(slice_allocate(&header, SEGMENT_HEADER_BYTES)));
        MUST(ARRAY_PUSH(&job->pieces, header));
        job->offset = 0;
    }
    while (place.bytes < log->end.bytes && segment_at(log, place) == extent->segment) {
        struct slice records = log_view(log, &place, log->end);
        MUST(ARRAY_PUSH(&job->pieces, slice_share(records, records.bytes)));
    }
    job->has_events = place.events > log->written.events;
    return place;
}

void log_plan_sync(const struct log *log, struct disk_job *job)
{
    const struct extent *extent = &FIFO_AT(&log->extents, log_find(log, log->written.position - 1));
    job->action = DISK_APPEND;
    job->file = segment_name(extent->segment);
    job->offset = extent->offset + (log->written.bytes - extent->first.bytes);
}

void log_cut(struct log *log, struct log_place place)
{
    struct extent *last = last_extent(log);
    for (; last != NULL && last->first.bytes >= place.bytes; last = last_extent(log)) {
        free_page(log, last);
        log->extents.count--;
    }
    if (last != NULL) {
        last->size = place.bytes - last->first.bytes;
    }
    log->evicted = MIN(log->evicted, log->extents.count);
    log->end = place;
    log->written = place.bytes < log->written.bytes ? place : log->written;
    log->committed = place.bytes < log->committed.bytes ? place : log->committed;
    log->synced = MIN(log->synced, place.position);
}

void log_begin_at(struct log *log, struct log_place place)
{
    log->first = log->committed = log->written = log->end = place;
    log->synced = place.position;
}

void log_plan_read(const struct log *log, size_t extent, struct disk_job *job)
{
    const struct extent *first = &FIFO_AT(&log->extents, extent);
    job->action = DISK_READ;
    job->file = segment_name(first->segment);
    job->offset = first->offset;
    job->position = first->first.position;
    job->size = first->size;
    while (++extent < log->evicted && FIFO_AT(&log->extents, extent).segment == first->segment &&
           job->size + FIFO_AT(&log->extents, extent).size <= READ_BYTES) {
        job->size += FIFO_AT(&log->extents, extent).size;
    }
}

enum status log_check_read(const struct log *log, const struct disk_job *job, struct error *error)
{
    struct bytes rest = job->pieces.items[0].bytes;
    uint64_t position = job->position;
    while (rest.size > 0) {
        uint64_t offset = job->offset + job->size - rest.size;
        struct record record;
        if (!record_take_checked(&rest, log->incarnation, &record) || record.position != position) {
            return FAIL(error, STATUS_DAMAGED,
                        "%s is damaged at byte %" PRIu64 " (position %" PRIu64 ")", job->file.text,
                        offset, position);
        }
        position = record_end(&record);
    }
    return STATUS_OK;
}

/* False if the extent, whose page has just gone, stays apart from the one before it. */
static bool join_to_previous(struct log *log, size_t number)
{
    const struct extent *extent = &FIFO_AT(&log->extents, number);
    if (number == 0 || FIFO_AT(&log->extents, number - 1).segment != extent->segment ||
        FIFO_AT(&log->extents, number - 1).size + extent->size > JOINED_BYTES) {
        return false;
    }
    FIFO_AT(&log->extents, number - 1).size += extent->size;
    for (log->extents.count--; number < log->extents.count; number++) {
        FIFO_AT(&log->extents, number) = FIFO_AT(&log->extents, number + 1);
    }
    return true;
}

void log_evict(struct log *log, struct log_place place)
{
    while (log->evicted + 1 < log->extents.count &&
           end_bytes(&FIFO_AT(&log->extents, log->evicted)) <= place.bytes) {
        free_page(log, &FIFO_AT(&log->extents, log->evicted));
        log->evicted += !join_to_previous(log, log->evicted);
    }
}

void log_drop(struct log *log, size_t count)
{
    log->evicted -= MIN(log->evicted, count);
    for (; count > 0; count--) {
        log->first = log_extent_end(log, 0);
        free_page(log, &FIFO_FIRST(&log->extents));
        FIFO_DROP(&log->extents);
    }
}
