/* The events in the files that a command names after its first word, or else on standard input. */
#pragma once

#include "client/cli/arguments.h"
#include "proto/formats/reader.h"

extern const struct flag input_flags[];

struct input {
    const char *const *paths;
    size_t path_count;
    struct reader_options options;
    uint64_t total_bytes; /* 0 if it is not known. */
    uint64_t read_bytes;
    uint64_t skipped_count;
    bool is_typed; /* A person is typing it, whom a line of progress would disturb. */
};

/* Any status but STATUS_OK from a callback stops the reading, which returns it. The exception is
 * STATUS_INVALID from `event`, which makes that a bad row. */
struct input_sink {
    void *context;
    enum status (*event)(void *context, const struct event *event, struct error *error);
    /* After each piece of input, and a few times a second while none comes. */
    enum status (*pause)(void *context, struct error *error);
};

/* Fills a zeroed struct. It checks the flags and every file, so that a slip in the last name is
 * found before any work is done. Release it after a failure too. */
MUST_USE enum status input_prepare(struct input *input, const struct arguments *arguments,
                                   struct error *error);
void input_release(struct input *input);

/* Reads it all, and reports warnings and skipped rows. Bad input, which includes an event past the
 * limits, is STATUS_INVALID. */
MUST_USE enum status input_read(struct input *input, const struct limits *limits,
                                const struct input_sink *sink, struct error *error);
