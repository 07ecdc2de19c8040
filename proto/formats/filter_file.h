/* A file of filters, one a line. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

struct filter_file {
    struct bytes rest;
    uint64_t line; /* Of the latest filter. */
};

/* Refuses any part of a file that shows it not to be text. */
MUST_USE enum status filter_file_check(struct bytes part, const char *name, struct error *error);

/* Takes the next line that is neither blank nor a comment. False at the end. */
bool filter_file_next(struct filter_file *file, struct bytes *filter);
