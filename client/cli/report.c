#include "client/cli/report.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/clock.h"

#define ERASE_LINE "\r\033[K"
#define PROGRESS_EVERY_S 0.25

static bool progress_is_shown;
static double progress_due_s;

static void erase_progress(void)
{
    if (progress_is_shown) {
        fputs(ERASE_LINE, stderr);
        progress_is_shown = false;
    }
}

void report(const char *format, ...)
{
    char text[2 * ERROR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    erase_progress();
    fprintf(stderr, "seula: %s\n", text); /* One write, so that processes' lines do not mingle. */
}

void report_warning(void *context, const char *message)
{
    (void)context;
    report("warning: %s", message);
}

void report_progress(const char *format, ...)
{
    double now_s = clock_now_s();
    if (now_s < progress_due_s) {
        return;
    }
    bool is_first_call = progress_due_s == 0;
    progress_due_s = now_s + PROGRESS_EVERY_S;
    if (is_first_call || !isatty(STDERR_FILENO)) {
        return;
    }
    fputs(ERASE_LINE, stderr);
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    progress_is_shown = true;
}

void report_stage(const char *text)
{
    if (progress_is_shown) {
        fprintf(stderr, ERASE_LINE "%s", text);
    }
}

int report_outcome(enum status status, const struct error *error)
{
    erase_progress();
    if (status == STATUS_OK || status == STATUS_END) {
        return 0;
    }
    report("%s", error->message);
    return status == STATUS_INVALID ? 2 : status == STATUS_TIMEOUT ? 3 : 1;
}
