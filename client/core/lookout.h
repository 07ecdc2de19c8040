/* Asks other brokers where a route's leader is, while that is silent. Silence alone is no reason to
 * leave: with etcd down a leader still serves, but does not ping. */
#pragma once

#include "client/core/pacing.h"

struct route;

/* A zeroed struct is at rest. */
struct lookout {
    struct link *link;
    uint64_t due_ms;
    uint64_t pause_ms;
};

/* For a route that has a link. */
void lookout_step(struct route *route, struct turn *turn);

void lookout_stop(struct lookout *lookout);
