/* A ZeroMQ DEALER to one server, and the monitor that sees it break. It never blocks: what it
 * queues is bounded by the links' credit. Any thread may use it, one at a time. */
#pragma once

#include <poll.h>

#include "proto/link/address.h"
#include "proto/link/links.h"

struct dealer {
    struct address address;
    uint64_t peer;
    void *socket; /* NULL once closed. */
    void *monitor;
    uint64_t openings;
    bool is_broken;
};

/* It keeps trying to connect, until closed. */
MUST_USE enum status dealer_open(struct dealer *dealer, void *context, struct error *error);

/* Frames that have not left are given `linger_ms`, when the context ends. */
void dealer_close(struct dealer *dealer, int linger_ms);

/* Fills in two descriptors. They are edge-triggered: receive until it returns false, then wait. */
void dealer_describe(const struct dealer *dealer, struct pollfd *descriptors);

void dealer_send(struct dealer *dealer, const struct frame *frame);

/* Whether a receive is due although the descriptors may not say so, as can be after a send. */
bool dealer_has_input(const struct dealer *dealer);

/* Gives `links` a bounded number of frames, or ends them if it has broken. True if there may be
 * more. */
bool dealer_receive(struct dealer *dealer, struct links *links);
