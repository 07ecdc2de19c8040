#include "broker/pass/window.h"

#include "proto/base/must.h"
#include "proto/event/batch.h"

/* A window costs a message for each matcher and sequencer, so a wide one is made larger. */
#define SPLIT_BYTES_EACH (64 * KIB)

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

static void split(struct stream *stream)
{
    struct pass *pass = stream->pass;
    uint64_t end_bytes =
        MIN(stream->log.committed.bytes, pass->sent.bytes + pass->layout->count * SPLIT_BYTES_EACH);
    while (pass->sent.bytes < end_bytes) {
        struct bytes records = log_view(&stream->log, &pass->sent, stream->log.committed).bytes;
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
    if (layout->count > 1) {
        split(stream);
    } else {
        records = log_view(&stream->log, &pass->sent, stream->log.committed);
        layout->tracks[0]->events += pass->sent.events - first.events;
        layout->cube_events[0] += pass->sent.events - first.events;
    }
    MUST(FIFO_PUSH(&pass->ahead, pass->sent));
    pass->floor_sent = pass->done.position;
    const Wire__Message *envelope =
        ENVELOPE(WINDOW, Window, window, .first = first.position, .end = pass->sent.position,
                 .floor = pass->floor_sent, .is_run = layout->count > 1);
    for (uint32_t i = 0; i < layout->count; i++) {
        struct track *track = layout->tracks[i];
        MUST(!track->window.out.failed);
        link_send_data(track->link, envelope,
                       layout->count > 1 ? (struct slice){.bytes = buffer_bytes(&track->window.out)}
                                         : records);
        buffer_release(&track->window.out);
        run_writer_clear(&track->window);
    }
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
