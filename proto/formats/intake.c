#include "proto/formats/intake.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "proto/base/utf8.h"
#include "proto/formats/excerpt.h"
#include "proto/formats/text.h"

static void add_place(const struct intake *intake, struct error *message, uint64_t line)
{
    enum {
        NAME_BYTES_MAX = ERROR_MESSAGE_BYTES / 2
    };
    const char *name = intake->options.name;
    if (name == NULL) {
        error_prefix(message, "line %" PRIu64 ": ", line);
        return;
    }
    /* A long path loses its start, so that the cause is not what is cut off. */
    struct bytes path = bytes_from_text(name);
    size_t dropped = utf8_cut(path, path.size - MIN(path.size, NAME_BYTES_MAX)).size;
    error_prefix(message, "%s%s:%" PRIu64 ": ", dropped > 0 ? "..." : "", name + dropped, line);
}

enum status intake_fail(struct intake *intake, uint64_t line)
{
    add_place(intake, &intake->fault, line);
    return FAIL(intake->error, intake->fault.status, "%s", intake->fault.message);
}

enum status intake_reject(struct intake *intake, uint64_t line)
{
    if (!intake->options.skip_bad || intake->fault.status == STATUS_NO_MEMORY) {
        return intake_fail(intake, line);
    }
    intake->skipped++;
    if (intake->sink.skipped != NULL) {
        add_place(intake, &intake->fault, line);
        intake->sink.skipped(intake->sink.context, intake->fault.message);
    }
    return STATUS_OK;
}

uint64_t intake_blame_encoding(struct intake *intake, struct bytes text)
{
    enum {
        CONTEXT_BYTES = 16
    };
    size_t at = 0;
    uint32_t code_point;
    for (size_t size; (size = utf8_decode(bytes_after(text, at), &code_point)) > 0;) {
        at += size;
    }
    size_t start = utf8_cut(bytes_of(text.data, at), at - MIN(at, CONTEXT_BYTES)).size;
    struct bytes near = bytes_of(text.data + start, MIN(text.size, at + CONTEXT_BYTES) - start);
    error_set(&intake->fault, STATUS_INVALID,
              "the byte 0x%02X in `%s` is not UTF-8; name the input's encoding, as in "
              "--encoding windows-1252",
              text.data[at], excerpt_of(near).text);
    return text_count_line_ends(bytes_of(text.data, at));
}

void intake_warn(struct intake *intake, uint64_t line, const char *format, ...)
{
    if (intake->sink.warning == NULL) {
        return;
    }
    struct error warning = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    add_place(intake, &warning, line);
    intake->sink.warning(intake->sink.context, warning.message);
}
