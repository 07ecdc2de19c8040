#include "broker/pass.h"

#include "broker/publisher.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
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

void pass_begin(struct stream *stream)
{
    struct pass *pass = &stream->pass;
    pass->number++;
    pass->sent = pass->done = stream->log.committed;
    const Wire__Message *envelope = ENVELOPE(PASS, Pass, pass, .stream = stream->id,
                                             .pass = pass->number, .first = pass->sent.position);
    link_send(stream->broker->matcher, envelope);
    link_send(stream->broker->sequencer, envelope);
}

void pass_end(struct stream *stream, const struct error *reason)
{
    struct broker *broker = stream->broker;
    if (reason != NULL) {
        Wire__Failure failure = wire_failure(reason);
        const Wire__Message *envelope =
            ENVELOPE(DROP, Drop, drop, .stream = stream->id, .reason = &failure);
        link_send(broker->matcher, envelope);
        link_send(broker->sequencer, envelope);
    }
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
    while (pass->running && pass->sent.bytes < stream->log.committed.bytes &&
           pass->ahead.count < WINDOWS_AHEAD_MAX) {
        if (!link_has_credit(broker->matcher)) {
            roster_join(&broker->starved, &stream->starved_place, stream);
            return;
        }
        uint64_t first = pass->sent.position;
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
    if (stream->storage == WIRE__STORAGE__STORAGE_MEMORY) {
        log_trim(&stream->log, pass->done, stream->broker->config.settings.memory_retain_bytes);
    } else {
        log_evict(&stream->log, pass->done);
    }
    while (pass->held.count > 0 && FIFO_FIRST(&pass->held).position < pass->done.position) {
        subscriber_return_credit(stream, &FIFO_FIRST(&pass->held));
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
