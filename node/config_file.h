/* The file that --config names: `name = value` lines, as editors of any system save them. */
#pragma once

#include "node/sources.h"

void config_file_read(struct sources *sources);
