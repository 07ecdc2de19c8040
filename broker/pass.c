#include "broker/pass.h"

#include "broker/holder.h"
#include "broker/publisher.h"
#include "broker/stream.h"
#include "proto/base/must.h"

#define STREAM_BACKLOG_BYTES (64 * MIB)
#define NODE_BACKLOG_BYTES (256 * MIB)
/* When the node is over its budget, a stream below this is not the cause and may go on. */
#define INNOCENT_BACKLOG_BYTES (256 * KIB)

enum {
    WINDOWS_AHEAD_MAX = 4
};

static uint64_t backlog_bytes(const struct stream *stream)
{
    return stream->log.committed.bytes - stream->pass.done.bytes;
}

static void queue_filters(struct stream *stream, uint64_t subscriber)
{
    struct buffer body = {0};
    size_t place = 0;
    for (bool is_last = false; !is_last; buffer_clear(&body)) {
        is_last = subscriptions_describe(stream->subscriptions, subscriber, stream->filters.items,
                                         &place, &body);
        struct record record = {
            .kind = RECORD_HOLDING, .owner = subscriber, .body = buffer_bytes(&body)};
        struct slice encoded;
        record_encode(&record, stream->log.incarnation,
                      must_have(slice_allocate(&encoded, record_size(&record))));
        MUST(!body.failed && FIFO_PUSH(&stream->pass.load, encoded));
    }
    buffer_release(&body);
}

void pass_begin(struct stream *stream)
{
    struct pass *pass = &stream->pass;
    pass->number++;
    pass->sent = pass->done = stream->log.committed;
    size_t at = 0;
    for (struct subscriber *subscriber;
         (subscriber = map_next(&stream->subscribers, &at)) != NULL;) {
        queue_filters(stream, subscriber->id);
    }
    const Wire__Message *envelope = ENVELOPE(PASS, Pass, pass, .stream = stream->id,
                                             .pass = pass->number, .first = pass->sent.position);
    link_send(stream->broker->matcher, envelope);
    link_send(stream->broker->sequencer, envelope);
}

void pass_end(struct stream *stream, const struct error *reason)
{
    struct broker *broker = stream->broker;
    if (stream->pass.number == 0) {
        return;
    }
    Wire__Failure failure = wire_failure(reason);
    const Wire__Message *envelope =
        ENVELOPE(DROP, Drop, drop, .stream = stream->id, .reason = &failure);
    link_send(broker->matcher, envelope);
    link_send(broker->sequencer, envelope);
    stream->pass.number = 0;
    stream->pass.running = false;
    for (; stream->pass.load.count > 0; FIFO_DROP(&stream->pass.load)) {
        slice_release(&FIFO_FIRST(&stream->pass.load));
    }
    FIFO_RELEASE(&stream->pass.load);
    broker->backlog_bytes -= backlog_bytes(stream);
    stream->pass.done = stream->log.committed;
    roster_leave(&broker->starved, &stream->starved_place);
    FIFO_RELEASE(&stream->pass.ahead);
    FIFO_RELEASE(&stream->pass.held);
}

static const Wire__Message *describe(struct stream *stream, uint64_t first, Wire__Window *window,
                                     Wire__Message *envelope)
{
    struct pass *pass = &stream->pass;
    pass->floor_sent = pass->done.position;
    *window = *WIRE(Window, window, .stream = stream->id, .pass = pass->number, .first = first,
                    .end = pass->sent.position, .floor = pass->floor_sent);
    *envelope = *ENVELOPE_OF(WINDOW, window, window);
    return envelope;
}

void pass_advance(struct stream *stream)
{
    struct broker *broker = stream->broker;
    struct pass *pass = &stream->pass;
    Wire__Window window;
    Wire__Message envelope;
    while (pass->running && pass->ahead.count < WINDOWS_AHEAD_MAX &&
           (pass->load.count > 0 || pass->sent.bytes < stream->log.committed.bytes)) {
        if (!link_has_credit(broker->matcher)) {
            roster_join(&broker->starved, &stream->starved_place, stream);
            return;
        }
        uint64_t first = pass->sent.position;
        if (pass->load.count > 0) {
            link_send_data(broker->matcher, describe(stream, first, &window, &envelope),
                           FIFO_FIRST(&pass->load));
            slice_release(&FIFO_FIRST(&pass->load));
            FIFO_DROP(&pass->load);
            continue;
        }
        struct slice records = log_view(&stream->log, &pass->sent, stream->log.committed);
        MUST(FIFO_PUSH(&pass->ahead, pass->sent));
        link_send_data(broker->matcher, describe(stream, first, &window, &envelope), records);
    }
    /* With no window to carry the floor, the matcher would keep ended filters for ever. */
    if (pass->floor_sent < pass->floor_due && pass->floor_due <= pass->done.position) {
        link_send(broker->matcher, describe(stream, pass->sent.position, &window, &envelope));
    }
}

static void free_what_has_passed(struct stream *stream)
{
    struct pass *pass = &stream->pass;
    if (!stream_is_in_memory(stream)) {
        log_evict(&stream->log, pass->done);
    }
    while (pass->held.count > 0 && FIFO_FIRST(&pass->held).position < pass->done.position) {
        holder_return_credit(stream, &FIFO_FIRST(&pass->held));
        FIFO_DROP(&pass->held);
    }
    publishers_unthrottle(stream);
}

void pass_take_progress(struct broker *broker, const Wire__Progress *progress)
{
    struct stream *stream = stream_serving(broker, progress->stream);
    if (stream == NULL || progress->pass != stream->pass.number) {
        return;
    }
    struct pass *pass = &stream->pass;
    pass->running = true;
    while (pass->ahead.count > 0 && FIFO_FIRST(&pass->ahead).position <= progress->next) {
        broker->backlog_bytes -= FIFO_FIRST(&pass->ahead).bytes - pass->done.bytes;
        pass->done = FIFO_FIRST(&pass->ahead);
        FIFO_DROP(&pass->ahead);
    }
    free_what_has_passed(stream);
    stream_wake(stream);
}

bool pass_is_behind(const struct stream *stream)
{
    bool node_is_behind = stream->broker->backlog_bytes > NODE_BACKLOG_BYTES;
    return backlog_bytes(stream) > (node_is_behind ? INNOCENT_BACKLOG_BYTES : STREAM_BACKLOG_BYTES);
}
