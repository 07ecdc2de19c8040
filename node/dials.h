/* The connections that a node makes to others, each a dealer on a libev loop. */
#pragma once

#include <ev.h>

#include "proto/base/array.h"
#include "proto/socket/dealer.h"

/* Set in the number of each such peer, and in none of the port's. */
#define PEER_DIALLED (UINT64_C(1) << 63)

struct dials {
    struct ev_loop *loop;
    struct dealer_config config; /* For every dealer, but for its peer. */

    ARRAY(struct dial *) open;
    uint64_t made_count;
};

/* The first two fields must be set. */
struct dialler dials_dialler(struct dials *dials);

/* The last frames are given a moment to leave, when the context ends. */
void dials_close(struct dials *dials);

/* It drops a frame for a peer that has been hung up on. */
void dials_send(struct dials *dials, uint64_t peer, const struct frame *frame);

/* Reports breaks and receives a bounded batch. It must be called before each wait while dirty. */
void dials_poll(struct dials *dials);
bool dials_are_dirty(const struct dials *dials);
