#include "node/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

static _Thread_local char speaker[128] = "seulad";

void say_as(const char *name)
{
    snprintf(speaker, sizeof speaker, "seulad[%s]", name);
}

const char *say_speaker(void)
{
    return speaker;
}

void say(const char *format, ...)
{
    char text[2 * ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char stamp[sizeof "2000-01-01T00:00:00Z"];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    fprintf(stderr, "%s %s: %s\n", stamp, speaker, text);
}

void say_notice(void *unused, const char *text)
{
    (void)unused;
    say("%s", text);
}
