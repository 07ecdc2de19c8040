/* A ZeroMQ DEALER to one server, and the monitor that sees it break. It never blocks: what it
 * queues is bounded by the links' credit. Any thread may use it, one at a time. */
#pragma once

#include <poll.h>

#include "proto/link/address.h"
#include "proto/link/links.h"

struct connection {
    struct address address;
    uint64_t peer;
    void *socket; /* NULL once closed. */
    void *monitor;
    bool is_broken;
};

/* It keeps trying to connect, until closed. */
MUST_USE enum status connection_open(struct connection *connection, void *context,
                                     struct error *error);

/* Frames that have not left are given `linger_ms`, when the context ends. */
void connection_close(struct connection *connection, int linger_ms);

/* Fills in two descriptors. They are edge-triggered: receive until it returns false, then wait. */
void connection_describe(const struct connection *connection, struct pollfd *descriptors);

void connection_send(struct connection *connection, const struct frame *frame);

/* Whether a receive is due although the descriptors may not say so, as can be after a send. */
bool connection_has_input(const struct connection *connection);

/* Gives `links` a bounded number of frames, or ends them if it has broken. True if there may be
 * more. */
bool connection_receive(struct connection *connection, struct links *links);
