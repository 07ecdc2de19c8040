/* The server's log: one line on stderr for each message, as text or as JSON. */
#pragma once

#include "proto/base/status.h"

enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON,
};

/* Before there are threads. Messages that are milder than `least` are then dropped. */
void say_prepare(enum log_format format, enum severity least);

/* Puts a node's name in this thread's lines. */
void say_as(const char *name);

PRINTF_LIKE(1) void say(const char *format, ...);
PRINTF_LIKE(1) void say_warning(const char *format, ...);

/* At every level, since scripts wait for it. */
PRINTF_LIKE(1) void say_ready(const char *format, ...);

/* Why the program ends. As text it has no time, like any other command's complaint. */
void say_fatal(const char *text);

/* As a callback. */
void say_notice(void *unused, enum severity severity, const char *text);
