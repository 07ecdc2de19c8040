/* Writes events as CSV.
 *
 * A table needs its header first, and events have no schema. So the writer holds the first events
 * back, until the first flush or until it has plenty, and makes a column of every path that they
 * have. An attribute that first appears later has no column, and earns a warning.
 *
 * Text that a spreadsheet would run as a formula is written after an apostrophe. */
#pragma once

#include "proto/event/event.h"

struct csv_writer_options {
    bool with_meta; /* Rows start with the columns `position` and `matched`. */
    /* --columns: the paths to write. If there are any, nothing is held back, and other attributes
     * are left out with no warning. */
    const char *const *columns;
    size_t column_count;
    void (*warning)(void *context, const char *message); /* May be NULL. */
    void *context;
};

struct csv_meta {
    uint64_t position;
    const uint64_t *matched; /* The filters' numbers. */
    size_t matched_count;
};

struct csv_writer;

/* Copies what it needs of `options`. NULL when out of memory. */
struct csv_writer *csv_writer_new(const struct csv_writer_options *options);
void csv_writer_free(struct csv_writer *writer);

/* Appends the event's row to `out`, or holds it back. `meta` is read only `with_meta`. Both
 * functions fail only with STATUS_NO_MEMORY. */
MUST_USE enum status csv_writer_add(struct csv_writer *writer, struct buffer *out,
                                    const struct event *event, const struct csv_meta *meta,
                                    struct error *error);

/* Appends all that was held back, if anything was. Call it when no more events are waiting, before
 * acknowledging any, and at the end. */
MUST_USE enum status csv_writer_flush(struct csv_writer *writer, struct buffer *out,
                                      struct error *error);
