/* Waits until all that a stream's log now holds has committed. */
#pragma once

#include "broker/state.h"

struct waiter {
    /* `failure` is NULL, or says why the records are lost. STATUS_UNAVAILABLE means that they went
     * down with others, and may well commit if they are tried again. */
    void (*done)(void *owner, const struct error *failure);
    void *owner;
    uint64_t position;
    struct roster_place place;
};

/* `done` is called later, never from here. */
void waiter_begin(struct waiter *waiter, struct stream *stream);
void waiter_cancel(struct waiter *waiter, struct stream *stream);

void waiters_release_committed(struct stream *stream);
void waiters_fail(struct stream *stream, const struct error *failure);
