/* All that goes to stderr: messages, a line of progress, and the outcome. */
#pragma once

#include <stdint.h>

#include "proto/base/status.h"

/* Writes "seula: " and a line. */
PRINTF_LIKE(1) void report(const char *format, ...);

/* Has the shape of the readers' and writers' callbacks, and ignores `context`. */
void report_warning(void *context, const char *message);

/* Keeps one line up to date, if stderr is a terminal and the work has lasted a moment. The next
 * message replaces it. It reads the clock, so it is not for every event. */
PRINTF_LIKE(1) void report_progress(const char *format, ...);

/* Names the next piece of work in that line, if the line is being shown. */
void report_stage(const char *text);

/* Reports a failure, and returns the exit code: 0 for STATUS_OK and STATUS_END, 2 for
 * STATUS_INVALID, 3 for STATUS_TIMEOUT, and otherwise 1. */
int report_outcome(enum status status, const struct error *error);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
