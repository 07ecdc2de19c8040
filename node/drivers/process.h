/* The driver whose nodes are children of this process, and run the same executable. */
#pragma once

#include "node/drivers/agenda.h"
#include "node/settings.h"

/* On the default loop, once the node listens. */
struct backend process_driver_new(struct ev_loop *loop, const struct settings *settings);

/* Every seulad calls this first. One that is such a child then dies with its parent. */
void process_follow_parent(void);
