#include "broker/door.h"

#include "broker/pass/pass.h"
#include "broker/publisher.h"
#include "broker/stream.h"
#include "broker/subscriber.h"
#include "broker/survey.h"
#include "broker/waiter.h"

void door_open(struct stream *stream)
{
    stream->is_open = true;
    stream->opened_ms = stream->broker->now.steady_ms;
    stream->opening_end = stream->log.end.position;
    pass_begin(stream);
    subscribers_revive(stream);
    stream_wake(stream);
}

void door_close(struct stream *stream, const struct error *reason)
{
    if (!stream->is_open) {
        return;
    }
    stream->is_open = false;
    surveys_fail(stream, reason);
    publishers_dismiss(stream, reason);
    subscribers_dismiss(stream, reason);
    waiters_fail(stream, reason);
    pass_end(stream, reason);
    repeats_roll_back(&stream->repeats);
    FIFO_RELEASE(&stream->held);
}
