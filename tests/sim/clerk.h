/* An application that makes one request, and ends. Its `failure` is the outcome. */
#pragma once

#include "tests/sim/process.h"

/* `settings` may be NULL. */
struct process *clerk_new(const struct berth *berth, const char *command, const char *name,
                          Wire__Settings *settings);
