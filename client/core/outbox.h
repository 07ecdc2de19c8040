/* A publisher's half of the protocol.
 *
 * Batches follow the load, with no timer: an event goes at once while fewer than two batches wait
 * to be acknowledged, and otherwise gathers company until one is, or until its batch is full. Each
 * is kept until it is acknowledged, and a new link sends it again under the same number.
 *
 *     acknowledged_sequence <= sent_sequence <= sealed_sequence, and then the batch in hand */
#pragma once

#include "client/core/route.h"
#include "proto/event/batch.h"

enum {
    BATCHES_IN_FLIGHT_MAX = 16
};

struct sealed_batch {
    struct slice encoded;
    uint64_t total; /* The events up to its end. */
};

struct outbox {
    struct route route;
    struct watcher watcher;
    struct name id_attribute;
    struct limits limits;

    bool is_open;         /* On the route's link. */
    struct error failure; /* Final. */
    uint64_t token;
    bool is_registered;
    uint64_t incarnation;
    uint64_t id;

    struct batch_writer batch;
    struct sealed_batch sealed[BATCHES_IN_FLIGHT_MAX]; /* By sequence. */
    uint64_t sealed_sequence;
    uint64_t sent_sequence;
    uint64_t acknowledged_sequence;

    uint64_t queued; /* All the events that it has taken. */
    uint64_t acknowledged;
    uint64_t stored;        /* Of those, the ones that were no repeats. */
    uint64_t stored_before; /* Under earlier registrations. */
};

/* `id_attribute` is "" for none. Any failure, now or later, shows in `failure`. */
void outbox_open(struct outbox *outbox, struct session *session, const char *stream,
                 const char *id_attribute, struct watcher watcher);
void outbox_release(struct outbox *outbox);

/* Takes a copy of an event that is within the limits. STATUS_TIMEOUT if there is no room now, and
 * STATUS_INVALID if it lacks its id. */
MUST_USE enum status outbox_add(struct outbox *outbox, const struct event *event,
                                struct error *error);

/* Sends the batch in hand if it can, without waiting for company. */
void outbox_hurry(struct outbox *outbox);
