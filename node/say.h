/* The server's log: one line on stderr, with the time. */
#pragma once

#include "proto/base/status.h"

PRINTF_LIKE(1) void say(const char *format, ...);

/* The same, as a callback. */
void say_notice(void *unused, const char *text);
