#include "broker/pass/window.h"

#include "proto/base/must.h"
#include "proto/event/batch.h"

#define WINDOW_BYTES_MAX MIB

enum {
    WINDOWS_AHEAD_MAX = 4,

    /* A change of map waits for the windows that are out, so they shrink if they take longer. */
    WINDOW_MS_MAX = 250
};

bool window_has_room(const struct pass *pass)
{
    return pass->ahead.count < WINDOWS_AHEAD_MAX &&
           pass->sent.bytes - pass->done.bytes < WINDOWS_AHEAD_MAX * pass->window_bytes;
}

/* A window is held back only while others are out, so that wait is the slower layer's doing. The
 * sequencers' share has the network in it. */
static void time_window(struct stream *stream, const struct sent_window *window)
{
    struct broker *broker = stream->broker;
    uint64_t events = window->end.events - stream->pass->done.events;
    uint64_t trip_ns = elapsed_ns(window->sent_ns, cluster_clock_ns(broker->cluster));
    uint64_t matching_ns = MIN(stream->pass->matching_ns, trip_ns);
    uint64_t waits_ns[LAYER_COUNT] = {matching_ns, trip_ns - matching_ns};
    waits_ns[2 * matching_ns >= trip_ns ? LAYER_MATCHERS : LAYER_SEQUENCERS] +=
        elapsed_ns(window->committed_ns, window->sent_ns);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        histogram_add(&broker->timings.waiting[layer], waits_ns[layer], events);
    }
    stream->counts[COUNT_EXAMINED] += events;
}

void window_finish(struct stream *stream)
{
    struct pass *pass = stream->pass;
    const struct sent_window *window = &FIFO_FIRST(&pass->ahead);
    uint64_t taken_ms = stream->broker->now.steady_ms - window->sent_ms;
    if (taken_ms > WINDOW_MS_MAX) {
        pass->window_bytes = MAX(pass->window_bytes / 2, WINDOW_BYTES_MIN);
    } else if (window->is_full && 2 * taken_ms < WINDOW_MS_MAX) {
        pass->window_bytes =
            MIN(pass->window_bytes + window->end.bytes - pass->done.bytes, WINDOW_BYTES_MAX);
    }
    time_window(stream, window);
    chronicle_forget(&pass->commits, window->end.position);
    pass->done = window->end;
    FIFO_DROP(&pass->ahead);
}

/* Moves `sent` over whole records of one extent, until it reaches `end_bytes`. */
static struct slice take_records(struct stream *stream, uint64_t end_bytes)
{
    struct pass *pass = stream->pass;
    struct log_place end = pass->sent;
    struct slice records = log_view(&stream->log, &end, stream->log.committed);
    if (end.bytes <= end_bytes) {
        pass->sent = end;
        return records;
    }
    struct bytes rest = records.bytes;
    for (struct record record; pass->sent.bytes < end_bytes && record_take(&rest, &record);) {
        log_place_pass(&pass->sent, &record);
    }
    records.bytes.size -= rest.size;
    return records;
}

/* A backlog's extents are copied into one window. That costs less than it saves, since each window
 * is a packet for every subscriber that it reaches. With no filter, those are large already. */
static struct slice join(struct stream *stream, uint64_t end_bytes)
{
    const struct log_place *sent = &stream->pass->sent;
    struct slice records = take_records(stream, end_bytes);
    end_bytes = MIN(end_bytes, stream->log.committed.bytes);
    if (sent->bytes >= end_bytes || stream->filter_bytes == 0) {
        return slice_share(records, records.bytes);
    }
    struct buffer joined = {0};
    /* The last record may reach past the end, and is likely no larger than the first extent. */
    must_have(buffer_reserve(&joined, end_bytes - sent->bytes + 2 * records.bytes.size));
    buffer_append(&joined, records.bytes);
    while (sent->bytes < end_bytes) {
        buffer_append(&joined, take_records(stream, end_bytes).bytes);
    }
    MUST(slice_from_buffer(&records, &joined));
    return records;
}

static void route_batch(struct layout *layout, const struct record *record)
{
    struct batch batch = batch_open(record->body);
    if (layout->names_serial == 0 || !bytes_equal(batch.names, names_encoded(&layout->names))) {
        MUST(names_load(&layout->names, batch.names, NULL) == STATUS_OK);
        cubes_use_names(layout->cubes, &layout->names);
        layout->names_serial++;
    }
    struct run_entry entry = {
        .position = record->position, .names = batch.names, .names_serial = layout->names_serial};
    for (; batch.events.size > 0; entry.position++) {
        struct event event = event_take(&batch.events, &layout->names);
        struct cube_route route = cubes_route(layout->cubes, &event, entry.position);
        struct track *track = layout->tracks[route.owner];
        entry.event = event.encoded;
        run_write(&track->window, &entry);
        track->events++;
        layout->cube_events[route.cube]++;
    }
}

static void split(struct stream *stream, uint64_t end_bytes)
{
    struct pass *pass = stream->pass;
    while (pass->sent.bytes < MIN(end_bytes, stream->log.committed.bytes)) {
        struct bytes records = take_records(stream, end_bytes).bytes;
        for (struct record record; record_take(&records, &record);) {
            if (record.kind == RECORD_EVENTS) {
                route_batch(pass->layout, &record);
            }
        }
    }
}

void window_send(struct stream *stream)
{
    struct pass *pass = stream->pass;
    struct layout *layout = pass->layout;
    struct log_place first = pass->sent;
    struct slice records = {0};
    uint64_t end_bytes = first.bytes + pass->window_bytes;
    if (layout->count > 1) {
        split(stream, end_bytes);
    } else {
        records = join(stream, end_bytes);
        layout->tracks[0]->events += pass->sent.events - first.events;
        layout->cube_events[0] += pass->sent.events - first.events;
    }
    uint64_t committed_ns = chronicle_find(&pass->commits, first.position);
    MUST(FIFO_PUSH(&pass->ahead, (struct sent_window){pass->sent, stream->broker->now.steady_ms,
                                                      pass->sent.bytes >= end_bytes, committed_ns,
                                                      cluster_clock_ns(stream->broker->cluster)}));
    pass->floor_sent = pass->done.position;
    const Wire__Message *envelope = ENVELOPE(
        WINDOW, Window, window, .first = first.position, .end = pass->sent.position,
        .floor = pass->floor_sent, .is_run = layout->count > 1, .committed_ns = committed_ns);
    for (uint32_t i = 0; i < layout->count; i++) {
        struct track *track = layout->tracks[i];
        MUST(!track->window.out.failed);
        link_send_data(track->link, envelope,
                       layout->count > 1 ? (struct slice){.bytes = buffer_bytes(&track->window.out)}
                                         : records);
        buffer_release(&track->window.out);
        run_writer_clear(&track->window);
    }
    slice_release(&records);
}

void window_send_floor(struct stream *stream)
{
    struct pass *pass = stream->pass;
    pass->floor_sent = pass->done.position;
    for (uint32_t i = 0; i < pass->layout->count; i++) {
        link_send(pass->layout->tracks[i]->link,
                  ENVELOPE(WINDOW, Window, window, .first = pass->sent.position,
                           .end = pass->sent.position, .floor = pass->floor_sent));
    }
}
