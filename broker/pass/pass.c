#include "broker/holder.h"
#include "broker/pass/choice.h"
#include "broker/pass/flow.h"
#include "broker/pass/journal.h"
#include "broker/pass/layout.h"
#include "broker/pass/sampler.h"
#include "broker/pass/seat.h"
#include "broker/pass/seating.h"
#include "broker/pass/track.h"
#include "broker/pass/window.h"
#include "broker/publisher.h"
#include "broker/stream.h"
#include "proto/base/must.h"

#define STREAM_BACKLOG_BYTES (64 * MIB)
#define NODE_BACKLOG_BYTES (256 * MIB)

/* When the node is over its budget, a stream below this is not the cause and may go on. */
#define INNOCENT_BACKLOG_BYTES (256 * KIB)

enum {
    RESTART_AGAIN_MS = 50
};

struct log_place pass_done(const struct stream *stream)
{
    return stream->pass != NULL ? stream->pass->done : stream->log.committed;
}

static uint64_t backlog_bytes(const struct stream *stream)
{
    return stream->log.committed.bytes - pass_done(stream).bytes;
}

bool pass_is_behind(const struct stream *stream)
{
    bool node_is_behind = stream->broker->backlog_bytes > NODE_BACKLOG_BYTES;
    return backlog_bytes(stream) > (node_is_behind ? INNOCENT_BACKLOG_BYTES : STREAM_BACKLOG_BYTES);
}

bool pass_is_settled(const struct stream *stream)
{
    const struct pass *pass = stream->pass;
    bool has_matchers = pass->matcher_count == 0 || layouts_fit(pass);
    return pass->generation == stream->broker->cluster->generation &&
           wire_settings_equal(&pass->widths, &stream->settings) && has_matchers &&
           !pass->wants_recut && seats_fit(pass);
}

void pass_recut(struct stream *stream)
{
    stream->pass->wants_recut |= pass_is_settled(stream);
    stream_wake(stream);
}

void pass_widen(struct stream *stream, const uint32_t *widths, size_t count)
{
    choice_order(stream->pass, widths, count);
    layouts_bequeath(stream);
    stream_wake(stream);
}

static void restart(struct stream *stream)
{
    struct pass *pass = stream->pass;
    if (layout_is_ready(pass->next)) {
        layouts_switch(stream);
    }
    pass->restart_ms =
        pass->is_broken ? stream->broker->now.steady_ms + RESTART_AGAIN_MS : pass->restart_ms;
    pass->number++;
    pass->is_running = pass->is_broken = false;
    pass->sent = pass->done;
    pass->ahead.count = 0;
    seats_begin_pass(stream);
}

void pass_begin(struct stream *stream)
{
    struct pass *pass = stream->pass = must_allocate(sizeof *pass);
    pass->done = stream->log.committed;
    pass->recent_position = pass->reported_position = pass->done.position;
    pass->flow.counted = pass->flow.marked = pass->done.events;
    pass->window_bytes = WINDOW_BYTES_MIN;
    pass->ordered[LAYER_MATCHERS] = pass->ordered[LAYER_SEQUENCERS] = 1;
    pass->layout = layout_inherit(stream);
    choice_advance(stream);
    restart(stream);
}

void pass_end(struct stream *stream, const struct error *reason)
{
    struct pass *pass = stream->pass;
    stream->broker->backlog_bytes -= backlog_bytes(stream);
    seats_end(pass, reason);
    sampler_free(pass->sampler);
    layout_free(pass->next, false);
    layout_free(pass->layout, reason->status == STATUS_UNAVAILABLE && !stream_is_alone(stream));
    FIFO_RELEASE(&pass->ahead);
    FIFO_RELEASE(&pass->flow.marks);
    chronicle_release(&pass->commits);
    free(pass);
    stream->pass = NULL;
}

void pass_note_commit(struct stream *stream)
{
    chronicle_note(&stream->pass->commits, stream->log.committed.position,
                   cluster_clock_ns(stream->broker->cluster));
}

void pass_break(struct stream *stream)
{
    stream->counts[COUNT_PASS_BREAKS] += stream->pass->is_running;
    stream->pass->is_broken = true;
    stream->pass->is_running = false;
    stream_wake(stream);
}

void pass_take_progress(struct seat *seat, const Wire__Progress *progress)
{
    struct stream *stream = seat->stream;
    seat->has_answered |= progress->pass == stream->pass->number;
    if (progress->next > seat->next) {
        seat->next = progress->next;
        stream->pass->matching_ns = progress->matching_ns;
    }
    if (progress->score != NULL) {
        score_add(progress->score, stream->scores, &stream->broker->timings.delivering);
    }
    stream_wake(stream);
}

static void free_what_has_passed(struct stream *stream)
{
    struct pass *pass = stream->pass;
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < pass->seat_count; i++) {
        next = MIN(next, pass->seats[i]->next);
    }
    while (pass->ahead.count > 0 && FIFO_FIRST(&pass->ahead).end.position <= next) {
        stream->broker->backlog_bytes -= FIFO_FIRST(&pass->ahead).end.bytes - pass->done.bytes;
        window_finish(stream);
        stream_wake(stream);
    }
    while (stream->held.count > 0 && FIFO_FIRST(&stream->held).position < pass->done.position) {
        holder_return_credit(stream, &FIFO_FIRST(&stream->held));
        FIFO_DROP(&stream->held);
    }
    publishers_unthrottle(stream);
}

/* The sequencers must know of a pass before its parts come. */
static void start_if_ready(struct stream *stream)
{
    struct pass *pass = stream->pass;
    Wire__Node nodes[SEATS_MAX];
    Wire__Seat seats[SEATS_MAX];
    Wire__Seat *pointers[SEATS_MAX];
    if (pass->is_running || pass->is_broken || pass->seat_count == 0 ||
        !layout_is_ready(pass->layout)) {
        return;
    }
    for (size_t i = 0; i < pass->seat_count; i++) {
        const struct site *site = cluster_find(stream->broker->cluster, pass->seats[i]->node);
        if (!pass->seats[i]->has_answered || site == NULL) {
            return;
        }
        nodes[i] = site_describe(site);
        seats[i] = *WIRE(Seat, seat, .node = &nodes[i], .feed = pass->seats[i]->feed);
        pointers[i] = &seats[i];
    }
    for (uint32_t i = 0; i < pass->layout->count; i++) {
        link_send(pass->layout->tracks[i]->link,
                  ENVELOPE(PASS, Pass, pass, .pass = pass->number, .first = pass->sent.position,
                           .source = i, .n_seats = pass->seat_count, .seats = pointers));
    }
    pass->is_running = true;
    if (pass->seat_count > 1) {
        seating_steer_all(stream);
    }
}

/* True if every track could take a window. Lowers `*known_end` to the least that one has. */
static bool advance_tracks(const struct layout *layout, uint64_t *known_end)
{
    bool has_room = layout != NULL;
    for (uint32_t i = 0; layout != NULL && i < layout->count; i++) {
        has_room &= track_advance(layout->tracks[i]);
        if (layout->tracks[i]->stage != TRACK_LOST) {
            *known_end = MIN(*known_end, layout->tracks[i]->known_end);
        }
    }
    return has_room;
}

void pass_advance(struct stream *stream)
{
    struct pass *pass = stream->pass;
    free_what_has_passed(stream);
    choice_advance(stream);
    layouts_arrange(stream);
    bool is_changing = layout_is_ready(pass->next) || !seats_fit(pass);
    if (pass->is_broken ? stream_is_time(stream, pass->restart_ms)
                        : is_changing && pass->ahead.count == 0) {
        restart(stream);
        is_changing = false;
        stream_wake(stream);
    }
    start_if_ready(stream);

    uint64_t known_end = UINT64_MAX;
    advance_tracks(pass->next, &known_end);
    while (advance_tracks(pass->layout, &known_end) && pass->is_running && !is_changing &&
           window_has_room(pass) && pass->sent.bytes < stream->log.committed.bytes) {
        window_send(stream);
    }
    if (pass->is_running && pass->floor_sent < stream->journal.end &&
        stream->journal.end <= pass->done.position) {
        window_send_floor(stream);
    }
    free_what_has_passed(stream);
    journal_trim(stream, known_end);
    seating_advance(stream);
    flow_advance(stream);
}
