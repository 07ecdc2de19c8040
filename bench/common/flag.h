/* A command's options as a table, which both reads and describes them. */
#pragma once

#include "proto/base/buffer.h"

enum flag_type {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_TEXTS,    /* texts: it may be repeated. */
    FLAG_COUNT,    /* uint64_t */
    FLAG_SIZE,     /* uint64_t, in bytes. */
    FLAG_DURATION, /* uint64_t, in milliseconds. */
};

/* Release it with ARRAY_RELEASE. */
typedef struct {
    const char **items;
    size_t count;
    size_t capacity;
} texts;

/* A table ends with a row that has no name. */
struct flag {
    const char *name;
    const char *value; /* What to call it in the help. */
    enum flag_type type;
    size_t offset;
    const char *help;
    uint64_t least; /* Of a number. */
    uint64_t most;
};

/* Sets the fields of `values` that the arguments name, and adds the other words to `words`. */
MUST_USE enum status flags_parse(const struct flag *flags, int count, char **arguments,
                                 void *values, texts *words, struct error *error);

void flags_describe(const struct flag *flags, struct buffer *out);
