/* Hosts the roles on a libev loop, and gives them their socket, their disk and the time. */
#pragma once

#include "node/settings.h"

/* Serves until SIGTERM or SIGINT, then drains. It fails only at the start: with STATUS_INVALID if
 * the settings are at fault. */
MUST_USE enum status server_run(struct settings *settings, struct error *error);
