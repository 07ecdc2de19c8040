/* A table of named numbers and words, which an operator can set by flag or while running. */
#pragma once

#include "proto/base/buffer.h"

enum {
    PARAMETER_TEXT_BYTES = 1024
};

/* Each says what C type its field has. */
enum parameter_type {
    PARAMETER_COUNT,    /* uint32_t */
    PARAMETER_NUMBER,   /* double. It may be written as a percentage. */
    PARAMETER_DURATION, /* double, in seconds. */
    PARAMETER_CHOICE,   /* uint32_t: the place of a word in `choices`. */
    PARAMETER_TEXT,     /* char[PARAMETER_TEXT_BYTES] */
};

/* A table ends with a row that has no name. */
struct parameter {
    const char *name;
    enum parameter_type type;
    size_t offset;
    const char *initial;
    double least;
    double most;
    const char *help;
    const char *choices; /* Such as "serve|idle". */
};

/* NULL if there is none. Letter case does not matter, and _ stands for -. */
const struct parameter *parameter_find(const struct parameter *table, const char *name);

/* On failure `values` is as it was. The message does not name the parameter. */
MUST_USE enum status parameter_set(const struct parameter *parameter, const char *text,
                                   void *values, struct error *error);

/* The row that NAME=VALUE names, or NULL. */
const struct parameter *parameter_of_pair(const struct parameter *table, const char *pair);

/* Appends the names, with commas between them and after whatever `out` holds. */
void parameters_list(const struct parameter *table, struct buffer *out);

/* Takes NAME=VALUE. The message names the parameter, or lists those that there are. */
MUST_USE enum status parameters_assign(const struct parameter *table, const char *pair,
                                       void *values, struct error *error);

/* Gives each its initial value. */
void parameters_reset(const struct parameter *table, void *values);

/* Appends the value as parameter_set would take it. */
void parameter_write(const struct parameter *parameter, const void *values, struct buffer *out);
