#include "broker/cursors.h"

#include "broker/stream.h"
#include "proto/base/must.h"

enum {
    APPEND_EVERY_MS = 500
};

static void mark_moved(struct subscriber *subscriber)
{
    struct stream *stream = subscriber->stream;
    if (subscriber->reported <= subscriber->appended || subscriber->is_closing) {
        return;
    }
    if (stream->moved.count == 0) {
        stream->moved_due_ms = stream->broker->now.steady_ms + APPEND_EVERY_MS;
        stream_wake(stream);
    }
    roster_join(&stream->moved, &subscriber->moved_place, subscriber);
}

void cursors_flush(struct stream *stream)
{
    while (stream->moved.count > 0) {
        uint64_t ids[CHUNK_FILTERS_MAX];
        uint64_t positions[CHUNK_FILTERS_MAX];
        size_t count = 0;
        for (; count < COUNT_OF(ids) && stream->moved.count > 0; count++) {
            struct subscriber *subscriber = roster_take(&stream->moved);
            ids[count] = subscriber->id;
            positions[count] = subscriber->appended = subscriber->reported;
        }
        stream_append_control(stream, RECORD_CURSORS, OWNER_NONE,
                              &WIRE(Cursors, cursors, .n_subscribers = count, .subscribers = ids,
                                    .n_positions = count, .positions = positions)
                                   ->base);
    }
}

/* Retention takes whole segments, and a cursor that was left in one would then show a gap. */
static bool has_left_its_segment(const struct subscriber *subscriber)
{
    const struct log *log = &subscriber->stream->log;
    return log_find_segment(log, subscriber->appended + 1) !=
           log_find_segment(log, subscriber->reported + 1);
}

void cursors_take(struct subscriber *subscriber, const Wire__Cursor *cursor)
{
    subscriber->reported = MAX(subscriber->reported, cursor->position);
    bool has_passed_events = subscriber->appended < subscriber->stream->log.committed.events_end;
    bool frees_filters =
        subscriber->change_number > 1 && subscriber->appended <= subscriber->changed_at;
    if (cursor->is_awaited) {
        cursors_append_now(subscriber);
    } else if (frees_filters || (has_passed_events && subscriber_is_named(subscriber) &&
                                 (cursor->has_handled || has_left_its_segment(subscriber)))) {
        mark_moved(subscriber);
    }
}

void cursors_advance_group(struct stream *stream, const Wire__Advance *advance)
{
    struct subscriber *group = map_get(&stream->subscribers, advance->subscriber);
    if (group != NULL) {
        cursors_take(group, WIRE(Cursor, cursor, .position = advance->cursor, .has_handled = true));
    }
}

void cursors_append_now(struct subscriber *subscriber)
{
    mark_moved(subscriber);
    cursors_flush(subscriber->stream);
}

void cursors_advance(struct stream *stream)
{
    uint64_t due_ms = stream->broker->draining ? stream->writer.retry_ms : stream->moved_due_ms;
    if (stream->moved.count > 0 && stream_is_time(stream, due_ms)) {
        cursors_flush(stream);
    }
}

void cursors_lose(struct stream *stream, const struct record *record)
{
    struct arena arena = {0};
    const Wire__Cursors *cursors =
        must_have(wire_unpack(&wire__cursors__descriptor, record->body, &arena));
    for (size_t i = 0; i < cursors->n_subscribers; i++) {
        struct subscriber *subscriber = map_get(&stream->subscribers, cursors->subscribers[i]);
        if (subscriber != NULL) {
            subscriber->appended = subscriber->cursor;
            mark_moved(subscriber);
        }
    }
    arena_release(&arena);
}
