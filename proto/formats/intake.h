/* What the readers of each format share: the options, and the ways out for events and messages. */
#pragma once

#include "proto/event/builder.h"
#include "proto/formats/reader.h"

struct intake {
    struct reader_options options;
    struct limits limits;
    struct reader_sink sink;
    struct event_builder *builder;
    struct error *error; /* The caller's, during a call. */
    struct error fault;  /* Set this, then call intake_reject or intake_fail. */
    uint64_t skipped;
};

/* The most text that one event may take up: escapes, quotes and indentation make it longer than the
 * encoded event. */
static inline size_t intake_text_limit(const struct intake *intake)
{
    return 8 * intake->limits.event_bytes + 4 * KIB;
}

static inline enum status intake_event(struct intake *intake, const struct event *event,
                                       uint64_t line)
{
    return intake->sink.event(intake->sink.context, event, line, intake->error);
}

/* Reports `fault` as the end of the input, and returns its status. */
MUST_USE enum status intake_fail(struct intake *intake, uint64_t line);

/* Reports `fault` as a bad row. STATUS_OK if reading goes on. */
MUST_USE enum status intake_reject(struct intake *intake, uint64_t line);

#define INTAKE_FAIL(intake, line, ...)                                                             \
    (error_set(&(intake)->fault, STATUS_INVALID, __VA_ARGS__), intake_fail((intake), (line)))
#define INTAKE_REJECT(intake, line, ...)                                                           \
    (error_set(&(intake)->fault, STATUS_INVALID, __VA_ARGS__), intake_reject((intake), (line)))

/* Sets `fault` for `text`, which is not UTF-8, and returns how many lines down the bad byte is. */
uint64_t intake_blame_encoding(struct intake *intake, struct bytes text);

PRINTF_LIKE(3) void intake_warn(struct intake *intake, uint64_t line, const char *format, ...);
