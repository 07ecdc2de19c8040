/* One line on stderr that is kept up to date, if that is a terminal. For one thread only. */
#pragma once

#include "proto/base/status.h"

PRINTF_LIKE(1) void progress_show(const char *format, ...);

/* Call it before writing anything else. */
void progress_clear(void);
