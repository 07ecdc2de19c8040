/* The driver that runs the operator's program for each call. docs/drivers.md has the protocol. */
#pragma once

#include "node/drivers/agenda.h"
#include "node/settings.h"

/* On the default loop, once the node listens. The settings must outlast it. */
struct backend script_driver_new(struct ev_loop *loop, const struct settings *settings);
