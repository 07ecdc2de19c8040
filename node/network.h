/* All of a node's connections, in through its port and out through its dials, and their keys. */
#pragma once

#include <ev.h>

#include "node/core/switchboard.h"
#include "node/settings.h"

struct network;

/* It sets the address to listen on to the numbers that it got. The settings must outlast it. */
MUST_USE enum status network_open(struct ev_loop *loop, struct settings *settings,
                                  struct network **network, struct error *error);

/* Waits a moment for the last frames to leave. */
void network_close(struct network *network);

/* Sets the outlet, the dialler and the guard. */
void network_equip(struct network *network, struct cluster_config *config);

/* Gives it the switchboard that was so equipped, before the loop runs. */
void network_serve(struct network *network, struct switchboard *board);

/* Reports lost peers and receives a bounded batch. The sockets' descriptors are edge-triggered, and
 * a send can use up an edge, so this must be called before each wait while it is dirty. */
void network_poll(struct network *network);
bool network_is_dirty(const struct network *network);

/* Both are NULL without keys. */
const struct curve_keys *network_keys(const struct network *network);
struct gate *network_gate(const struct network *network);
