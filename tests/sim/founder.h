/* An application that makes the stream, with its settings, and ends. */
#pragma once

#include "tests/sim/process.h"
#include "tests/sim/settings.h"

struct process *founder_new(const struct berth *berth, const struct settings *settings);
