/* The socket that a node listens on, a ROUTER, on a libev loop. It never blocks and never drops:
 * what it queues is bounded by the links' credit. Each connection is a peer. */
#pragma once

#include <ev.h>

#include "proto/link/address.h"
#include "proto/link/frame.h"

struct port_config {
    struct ev_loop *loop;
    void *context;
    size_t frame_bytes_max; /* A peer that sends more in one part is disconnected. */
    const char *secret_key; /* For CURVE, or NULL. The context must have its ZAP handler by now. */
    bool insecure;          /* It may listen off loopback without a key. */

    /* With a key, whether to take a frame from a peer that has proved this one. */
    bool (*passes)(void *owner, uint64_t peer, const char *key);
    /* Only a node may send a frame in several parts. */
    bool (*is_node)(void *owner, uint64_t peer);
    /* The frame is borrowed. False if it could not be decoded. */
    bool (*receive)(void *owner, uint64_t peer, struct slice encoded);
    /* A frame could not be sent to this peer. */
    void (*lose)(void *owner, uint64_t peer, const struct error *reason);
    void *owner;
};

struct port;

/* Turns the host into numbers, and refuses one off loopback unless it may be public. */
MUST_USE enum status port_resolve(struct address *address, bool may_be_public, struct error *error);

/* If the address's port is 0, it is set to the one that was picked. */
MUST_USE enum status port_open(const struct port_config *config, struct address *address,
                               struct port **port, struct error *error);

/* The last frames are given a moment to leave, when the context ends. */
void port_close(struct port *port);

void port_send(struct port *port, uint64_t peer, const struct frame *frame);

/* Reports lost peers and receives a bounded batch. It must be called before each wait while dirty.
 */
void port_poll(struct port *port);
bool port_is_dirty(const struct port *port);
