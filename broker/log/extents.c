/* A log's extents in a snapshot, so that a start need not read what they cover.
 *
 *     body  = place (varint(segment) varint(offset) place)*
 *     place = the six varints of a struct log_place
 *
 * Each extent lies between the place before it and the one after. */
#include "broker/log/log.h"
#include "proto/base/must.h"

static void write_place(struct buffer *body, struct log_place place)
{
    const uint64_t fields[] = {place.position,   place.bytes,    place.events,
                               place.events_end, place.event_ms, place.epoch};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        buffer_append_varint(body, fields[i]);
    }
}

static struct log_place read_place(struct cursor *cursor)
{
    uint64_t fields[6];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fields[i] = cursor_varint(cursor);
    }
    return (struct log_place){fields[0], fields[1], fields[2],
                              fields[3], fields[4], (uint32_t)fields[5]};
}

void log_write_extents(const struct log *log, struct buffer *body)
{
    write_place(body, log->first);
    for (size_t i = 0;
         i < log->extents.count && FIFO_AT(&log->extents, i).first.bytes < log->committed.bytes;
         i++) {
        buffer_append_varint(body, FIFO_AT(&log->extents, i).segment);
        buffer_append_varint(body, FIFO_AT(&log->extents, i).offset);
        write_place(body, log_extent_end(log, i));
    }
}

bool log_read_extents(struct log *log, struct bytes body)
{
    struct cursor cursor = cursor_over(body);
    log->first = log->end = read_place(&cursor);
    while (cursor.rest.size > 0) {
        struct extent extent = {.first = log->end, .segment = cursor_varint(&cursor)};
        extent.offset = cursor_varint(&cursor);
        log->end = read_place(&cursor);
        extent.size = log->end.bytes - extent.first.bytes;
        MUST(FIFO_PUSH(&log->extents, extent));
    }
    log->evicted = log->extents.count;
    log->committed = log->written = log->end;
    log->synced = log->end.position;
    return !cursor.failed;
}

Wire__LogPlace log_place_to_wire(struct log_place place)
{
    return *WIRE(LogPlace, log_place, .position = place.position, .bytes = place.bytes,
                 .events = place.events, .events_end = place.events_end, .event_ms = place.event_ms,
                 .epoch = place.epoch);
}

struct log_place log_place_from_wire(const Wire__LogPlace *place)
{
    return (struct log_place){place->position,   place->bytes,    place->events,
                              place->events_end, place->event_ms, place->epoch};
}
