/* Connections that carry encoded frames, as ZeroMQ's do.
 *
 * Each keeps its frames in order until it breaks. The side that dialled is then told, after all
 * that came before. The side that listened is told only when it next sends. What is sent before
 * anybody listens waits, and what an old connection still holds may come after a newer one's. */
#pragma once

#include "proto/base/fifo.h"
#include "proto/link/frame.h"
#include "tests/sim/stage.h"

/* A process's place on the network. A connection's number is the same at both ends, and not 0. */
struct endpoint {
    const char *name;
    void (*receive)(void *owner, uint64_t connection, struct bytes encoded);
    void (*lose)(void *owner, uint64_t connection);
    void *owner;
    bool is_listening;
    uint64_t stalled_until_ms;
    uint64_t cut_until_ms; /* No connection of its own can be made before this. */
};

struct network {
    struct stage *stage;
    uint64_t delay_ms; /* The most that a frame takes when nothing is wrong. */
    ARRAY(struct connection *) connections;
    ARRAY(struct blockage) blockages;
    ARRAY(struct endpoint *) servers; /* Each one's name is its address. */
};

enum {
    /* The longest that the end of a broken connection may lag behind its silence. */
    NETWORK_STRAGGLE_MS = 1000
};

void network_release(struct network *network);

/* NULL if no server has the address. */
struct endpoint *network_find(struct network *network, const char *address);

uint64_t network_dial(struct network *network, struct endpoint *from, struct endpoint *to);
void network_send(struct network *network, uint64_t connection, const struct endpoint *from,
                  const struct frame *frame);

/* The endpoint hears no more on it. Unless it lingers, some of what it has sent may be lost. */
void network_hang_up(struct network *network, uint64_t connection, const struct endpoint *endpoint,
                     bool lingers);

/* The endpoint's process has ended. The others learn nothing of that for `silent_ms`. */
void network_unplug(struct network *network, struct endpoint *endpoint, bool lingers,
                    uint64_t silent_ms);

/* One of the connections that it has dialled and that work, or 0, which the next three ignore. */
uint64_t network_pick(struct network *network, struct endpoint *endpoint);

/* Holds up all that one sends the other, on any connection, and lets no new one be made. */
void network_block(struct network *network, const struct endpoint *from, const struct endpoint *to,
                   uint64_t duration_ms);

/* Breaks a connection. Neither side learns of that for `silent_ms`. */
void network_break(struct network *network, uint64_t connection, uint64_t silent_ms);

/* Holds up a connection's frames, and loses none. */
void network_hold(struct network *network, uint64_t connection, uint64_t duration_ms);

/* Has a connection lose one of its next frames, or let the one after overtake it. */
void network_garble(struct network *network, uint64_t connection);
