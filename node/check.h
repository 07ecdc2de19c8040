/* seulad --check: finds the faults of the settings that would stop a start. */
#pragma once

#include "node/sources.h"

/* Adds to `sources` each problem that it finds. It reads the files that the settings name, but
 * writes nothing, binds no port and calls no other node. */
void check_settings(struct settings *settings, struct sources *sources);
