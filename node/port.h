/* The node's one ZeroMQ socket, a ROUTER, on a libev loop. It never blocks and never drops: what it
 * queues is bounded by the links' credit. Each connection is a peer. */
#pragma once

#include <ev.h>

#include "proto/link/address.h"
#include "proto/link/frame.h"

struct port_config {
    struct ev_loop *loop;
    size_t frame_bytes_max; /* A peer that sends more is disconnected. */
    bool insecure;          /* It may listen off loopback. */

    /* The frame is borrowed, and cannot be shared. False if it could not be decoded. */
    bool (*receive)(void *owner, uint64_t peer, struct bytes encoded);
    /* A frame could not be sent to this peer. */
    void (*lost)(void *owner, uint64_t peer);
    void *owner;
};

struct port;

/* If the address's port is 0, it is set to the one that was picked. */
MUST_USE enum status port_open(const struct port_config *config, struct address *address,
                               struct port **port, struct error *error);

/* Waits a moment for the last frames to leave. */
void port_close(struct port *port);

void port_send(struct port *port, uint64_t peer, const struct frame *frame);

/* Reports lost peers and receives a bounded batch. The socket's descriptor is edge-triggered, and a
 * send can use up an edge, so this must be called before each wait while the port is dirty. */
void port_poll(struct port *port);
bool port_is_dirty(const struct port *port);
