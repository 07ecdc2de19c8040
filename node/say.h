/* The server's log: one line on stderr, with the time. */
#pragma once

#include "proto/base/status.h"

PRINTF_LIKE(1) void say(const char *format, ...);

/* Puts a node's name in this thread's lines. */
void say_as(const char *name);

/* "seulad", or "seulad[NAME]". */
const char *say_speaker(void);

/* `say`, as a callback. */
void say_notice(void *unused, const char *text);
