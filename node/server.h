/* Hosts the roles on a libev loop, and gives them their network, their store, their disk and the
 * time. */
#pragma once

#include "node/settings.h"

/* Serves until SIGTERM or SIGINT, then drains. It fails at the start, with STATUS_INVALID if the
 * settings are at fault, or when etcd turns out not to hold its cluster. */
MUST_USE enum status server_run(struct settings *settings, struct error *error);
