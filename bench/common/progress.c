#include "bench/common/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    COLUMNS = 80
};

static bool is_shown;

void progress_show(const char *format, ...)
{
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    char line[COLUMNS];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    fprintf(stderr, "\r%s\033[K", line);
    is_shown = true;
}

void progress_clear(void)
{
    fputs(is_shown ? "\r\033[K" : "", stderr);
    is_shown = false;
}
