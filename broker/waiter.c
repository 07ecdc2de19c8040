#include "broker/waiter.h"

#include "broker/stream.h"

void waiter_begin(struct waiter *waiter, struct stream *stream)
{
    waiter_cancel(waiter, stream);
    waiter->position = stream->log.end.position;
    roster_join(&stream->waiters, &waiter->place, waiter);
    stream_wake(stream);
}

void waiter_cancel(struct waiter *waiter, struct stream *stream)
{
    roster_leave(&stream->waiters, &waiter->place);
}

void waiters_release_committed(struct stream *stream)
{
    for (struct waiter *waiter; (waiter = roster_first(&stream->waiters)) != NULL &&
                                waiter->position <= stream->log.committed.position;) {
        waiter_cancel(waiter, stream);
        waiter->done(waiter->owner, NULL);
    }
}

void waiters_fail(struct stream *stream, const struct error *failure)
{
    /* One that begins again meanwhile comes after this mark, and is left to wait. */
    struct waiter mark = {0};
    roster_join(&stream->waiters, &mark.place, &mark);
    for (struct waiter *waiter; (waiter = roster_take(&stream->waiters)) != &mark;) {
        waiter->done(waiter->owner, failure);
    }
}
