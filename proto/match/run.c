#include "proto/match/run.h"

void run_writer_clear(struct run_writer *writer)
{
    buffer_clear(&writer->out);
    *writer = (struct run_writer){.out = writer->out};
}

static bool has_names(const struct run_writer *writer, const struct run_entry *entry)
{
    return writer->out.size > 0 &&
           (writer->names_serial == entry->names_serial ||
            bytes_equal(bytes_of(writer->out.data + writer->names_offset, writer->names_size),
                        entry->names));
}

void run_write(struct run_writer *writer, const struct run_entry *entry)
{
    struct buffer *out = &writer->out;
    if (!has_names(writer, entry)) {
        buffer_append_u8(out, 0);
        buffer_append_sized(out, entry->names);
        writer->names_size = out->failed ? 0 : entry->names.size;
        writer->names_offset = out->size - writer->names_size;
    }
    writer->names_serial = entry->names_serial;
    uint8_t *at =
        buffer_reserve(out, 3 * VARINT_BYTES_MAX + entry->event.size + entry->groups.size);
    if (at != NULL) {
        at = store_varint(at, entry->position + 1 - writer->end);
        out->size = (size_t)(store_sized(store_sized(at, entry->event), entry->groups) - out->data);
    }
    writer->end = entry->position + 1;
    writer->count++;
}

void run_write_group(struct buffer *groups, uint64_t subscriber, const uint64_t *ids, size_t count,
                     size_t stride)
{
    /* The ids are written past room for the two numbers before them, then moved up to those. */
    uint8_t *start = buffer_reserve(groups, (2 + count) * VARINT_BYTES_MAX);
    if (start == NULL) {
        return;
    }
    uint8_t *ids_start = start + 2 * VARINT_BYTES_MAX;
    uint8_t *ids_end = ids_start;
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t id = *(const uint64_t *)((const char *)ids + i * stride);
        ids_end = store_varint(ids_end, id - previous);
        previous = id;
    }
    size_t ids_size = (size_t)(ids_end - ids_start);
    uint8_t *head_end = store_varint(store_varint(start, subscriber), ids_size);
    memmove(head_end, ids_start, ids_size);
    groups->size += (size_t)(head_end - start) + ids_size;
}

void run_reader_start(struct run_reader *reader, struct bytes run)
{
    *reader =
        (struct run_reader){.cursor = cursor_over(run), .names_serial = reader->names_serial + 1};
}

bool run_read(struct run_reader *reader, struct run_entry *entry)
{
    struct cursor *cursor = &reader->cursor;
    while (cursor->rest.size > 0) {
        uint64_t step = cursor_varint(cursor);
        if (step == 0) {
            reader->names = cursor_sized(cursor);
            reader->names_serial++;
            continue;
        }
        if (__builtin_add_overflow(reader->end, step, &reader->end)) {
            cursor_fail(cursor);
        }
        entry->position = reader->end - 1;
        entry->names = reader->names;
        entry->names_serial = reader->names_serial;
        entry->event = cursor_sized(cursor);
        entry->groups = cursor_sized(cursor);
        return !cursor->failed;
    }
    return false;
}

bool run_read_group(struct bytes *groups, struct run_group *group)
{
    struct cursor cursor = cursor_over(*groups);
    group->subscriber = cursor_varint(&cursor);
    group->ids = cursor_sized(&cursor);
    group->encoded = bytes_of(groups->data, groups->size - cursor.rest.size);
    *groups = cursor.rest;
    return !cursor.failed;
}
