/* The filters that `sub` was given: its words after the stream, then the lines of each --filters
 * file. With neither there is one, the empty filter, which matches every event. */
#pragma once

#include "client/cli/arguments.h"
#include "proto/base/arena.h"
#include "proto/filter/advice.h"

struct filter_origin {
    const char *file; /* NULL for a word of the command line. */
    uint64_t line;
};

/* A zeroed struct is empty. */
struct filters {
    ARRAY(const char *) texts;
    ARRAY(struct filter_origin) origins;
    struct arena lines;
    bool is_default; /* None was given. */
};

/* Release it after a failure too. */
MUST_USE enum status filters_gather(struct filters *filters, const struct arguments *arguments,
                                    struct error *error);
void filters_release(struct filters *filters);

/* Parses each, and says where a bad one came from. `advice`, unless it is NULL, is told of them,
 * and the user is warned of any word that can never match. */
MUST_USE enum status filters_check(const struct filters *filters, const struct limits *limits,
                                   struct advice *advice, struct error *error);

/* filter_parse, except that a filter past the limits is a bad one too: STATUS_INVALID. */
MUST_USE enum status filters_parse_one(const char *text, const struct limits *limits,
                                       struct filter **filter, struct error *error);

/* Warns if it can never match. */
void filters_warn_if_futile(const struct filter *filter);
