#include "proto/base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/utf8.h"

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {
        [SEVERITY_INFO] = "info", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
    return names[severity];
}

const char *status_name(enum status status)
{
    static const char *const names[STATUS_COUNT] = {
        [STATUS_OK] = "ok",
        [STATUS_INVALID] = "invalid",
        [STATUS_LIMIT] = "limit",
        [STATUS_TIMEOUT] = "timeout",
        [STATUS_END] = "end",
        [STATUS_NOT_FOUND] = "not-found",
        [STATUS_CONFLICT] = "conflict",
        [STATUS_UNAVAILABLE] = "unavailable",
        [STATUS_UNCONFIRMED] = "unconfirmed",
        [STATUS_GAP] = "gap",
        [STATUS_FULL] = "full",
        [STATUS_DAMAGED] = "damaged",
        [STATUS_PROTOCOL] = "protocol",
        [STATUS_SYSTEM] = "system",
        [STATUS_NO_MEMORY] = "no-memory",
        [STATUS_RESET] = "reset",
        [STATUS_EXPIRED] = "expired",
        [STATUS_SUPERSEDED] = "superseded",
        [STATUS_DENIED] = "denied",
    };
    return (unsigned)status < STATUS_COUNT ? names[status] : "unknown";
}

static void store(struct error *error, const char *text)
{
    struct bytes kept = utf8_cut(bytes_from_text(text), sizeof error->message - 1);
    memcpy(error->message, kept.data, kept.size);
    error->message[kept.size] = '\0';
}

void error_set(struct error *error, enum status status, const char *format, ...)
{
    if (error == NULL) {
        return;
    }
    char text[2 * ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error->status = status;
    store(error, text);
}

void error_prefix(struct error *error, const char *format, ...)
{
    if (error == NULL) {
        return;
    }
    char prefix[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_set(error, error->status, "%s%s", prefix, error->message);
}
