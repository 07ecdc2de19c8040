/* A publisher's half of the protocol.
 *
 * Batches follow the load, with no timer: an event goes at once while fewer than two batches wait
 * to be acknowledged, and otherwise gathers company until one is, or until its batch is full. */
#pragma once

#include "client/core/session.h"
#include "proto/event/batch.h"

enum {
    BATCHES_IN_FLIGHT_MAX = 16
};

struct outbox {
    struct watcher watcher;
    struct link *link;
    struct limits limits;
    bool is_open;
    struct error failure; /* Final. */

    struct batch_writer batch;
    struct buffer encoded;
    uint64_t sent_sequence;
    uint64_t acknowledged_sequence;
    uint64_t totals[BATCHES_IN_FLIGHT_MAX]; /* By sequence: the events up to that batch's end. */
    uint64_t queued;                        /* All the events that it has taken. */
    uint64_t acknowledged;
};

/* Any failure, now or later, shows in `failure`. */
void outbox_open(struct outbox *outbox, const struct session *session, const char *stream,
                 struct watcher watcher);
void outbox_release(struct outbox *outbox);

/* Takes a copy of an event that is within the limits. STATUS_TIMEOUT if there is no room now. */
MUST_USE enum status outbox_add(struct outbox *outbox, const struct event *event,
                                struct error *error);

/* Sends the batch in hand if it can, without waiting for company. */
void outbox_hurry(struct outbox *outbox);
