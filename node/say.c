/* Nothing here allocates, so that running out of memory can be logged too. */
#include "node/say.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"

enum {
    TEXT_BYTES = 2 * ERROR_MESSAGE_BYTES,
    ESCAPE_BYTES = sizeof "\\u0000" - 1
};

static enum log_format log_format;
static enum severity least_severity;
static bool goes_to_journal;
static _Thread_local char node_name[128];

/* systemd names the stream that it gave us, and takes a line's priority from its start. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat facts;
    if (stream == NULL || fstat(STDERR_FILENO, &facts) != 0) {
        return false;
    }
    char ours[48];
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino);
    return strcmp(stream, ours) == 0;
}

void say_prepare(enum log_format format, enum severity least)
{
    log_format = format;
    least_severity = least;
    goes_to_journal = stderr_is_journal();
    must_last_words = say_fatal;
}

void say_as(const char *name)
{
    snprintf(node_name, sizeof node_name, "%s", name);
}

static bool is_control(uint32_t character)
{
    bool parts_lines = character == 0x2028 || character == 0x2029;
    return character < ' ' || (character >= 0x7f && character < 0xa0) || parts_lines;
}

/* Users' text must not begin a line of its own, steer a terminal, or spoil the JSON. */
static void escape(struct bytes text, char *out)
{
    while (text.size > 0) {
        uint32_t character;
        size_t size = utf8_decode(text, &character);
        if (size == 0) {
            out = stpcpy(out, "\ufffd");
        } else if (is_control(character)) {
            out += snprintf(out, ESCAPE_BYTES + 1, "\\u%04x", (uint16_t)character);
        } else {
            if (log_format == LOG_FORMAT_JSON && (character == '"' || character == '\\')) {
                *out++ = '\\';
            }
            out = mempcpy(out, text.data, size);
        }
        text = bytes_after(text, MAX(size, 1));
    }
    *out = '\0';
}

/* Each is one call of fprintf, so that threads' lines do not mix. */
static void write_line(enum severity severity, bool has_time, const char *text)
{
    static const char *const priorities[] = {
        [SEVERITY_INFO] = "<6>", [SEVERITY_WARNING] = "<4>", [SEVERITY_ERROR] = "<3>"};
    const char *priority = goes_to_journal ? priorities[severity] : "";
    char message[TEXT_BYTES * ESCAPE_BYTES + 1];
    escape(utf8_cut(bytes_from_text(text), TEXT_BYTES), message);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char stamp[sizeof "2000-01-01T00:00:00"];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){0}));

    bool is_named = node_name[0] != '\0';
    if (log_format == LOG_FORMAT_JSON) {
        fprintf(stderr, "%s{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",%s%s%s\"message\":\"%s\"}\n",
                priority, stamp, now.tv_nsec / 1000000, severity_name(severity),
                is_named ? "\"node\":\"" : "", node_name, is_named ? "\"," : "", message);
    } else {
        fprintf(stderr, "%s%s%sseulad%s%s%s: %s\n", priority, has_time ? stamp : "",
                has_time ? "Z " : "", is_named ? "[" : "", node_name, is_named ? "]" : "", message);
    }
}

__attribute__((format(printf, 3, 0))) static void
say_formatted(enum severity severity, bool is_wanted, const char *format, va_list arguments)
{
    if (is_wanted) {
        char text[TEXT_BYTES];
        vsnprintf(text, sizeof text, format, arguments);
        write_line(severity, true, text);
    }
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(SEVERITY_INFO, least_severity <= SEVERITY_INFO, format, arguments);
    va_end(arguments);
}

void say_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(SEVERITY_WARNING, least_severity <= SEVERITY_WARNING, format, arguments);
    va_end(arguments);
}

void say_ready(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_formatted(SEVERITY_INFO, true, format, arguments);
    va_end(arguments);
}

void say_fatal(const char *text)
{
    write_line(SEVERITY_ERROR, false, text);
}

void say_notice(void *unused, enum severity severity, const char *text)
{
    (void)unused;
    if (severity >= least_severity) {
        write_line(severity, true, text);
    }
}
