#include "tests/history/client/actor.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

volatile sig_atomic_t actor_must_leave;

uint64_t actor_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void actor_note(const struct actor *actor, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char line[2 * sizeof text];
    int line_size =
        snprintf(line, sizeof line, "%" PRIu64 " %s %s\n", actor_now_ms(), actor->label, text);
    if (size >= (int)sizeof text || line_size >= (int)sizeof line ||
        write(actor->history, line, (size_t)line_size) != line_size) {
        errx(EXIT_FAILURE, "cannot note '%s'", text);
    }
}

void actor_report(uint64_t progress)
{
    printf("%" PRIu64 "\n", progress);
    fflush(stdout);
}

void actor_insist(const struct actor *actor, seula_status status)
{
    if (status != SEULA_OK) {
        errx(EXIT_FAILURE, "%s: %s", seula_status_name(status),
             actor->error == NULL ? "" : seula_error_message(actor->error));
    }
}

const char *actor_json(const struct actor *actor)
{
    const char *json = NULL;
    actor_insist(actor, seula_event_to_json(actor->event, &json, NULL, actor->error));
    return json;
}
