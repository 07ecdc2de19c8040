/* An input and what must come of it. Each is checked whole and byte by byte, as a file and as a
 * pipe. */
#pragma once

#include "tests/unit/formats/transcript.h"
#include "tests/unit/testing.h"

struct example {
    const char *input;
    const char *events; /* JSON with ' for ", and with nothing between the objects. */
    /* A part of each message, in order, one a line. There must be no other messages. */
    const char *says;
    const char *flags; /* Such as "null=NA text=zip skip-bad". */
    enum status status;
    uint64_t skipped;
    size_t size; /* Of an input that has NULs. */
    const char *name;
    bool needs_file;
    const struct limits *limits;
};

void example_check(struct example example);

#define READS(...) example_check((struct example){.input = __VA_ARGS__})
#define REFUSES(...) READS(__VA_ARGS__, .status = STATUS_INVALID)
