/* Writes the events that `sub` receives, as --format, --meta and --columns ask. */
#pragma once

#include "client/cli/arguments.h"
#include "client/include/seula.h"
#include "proto/formats/csv_writer.h"

/* Its functions give STATUS_END once nobody reads the output. */
struct printer {
    bool with_meta;
    struct csv_writer *csv; /* NULL for JSON Lines. */
    bool may_hold_back;     /* The columns of a finite table need not be settled in haste. */
    struct names names;
    struct buffer text; /* Whole lines that are not yet written. */
    bool is_holding;    /* The CSV writer has rows that are not yet in `text`. */
    bool has_failed;
    ARRAY(uint64_t) matched;
};

/* Fills a zeroed struct. Release it after a failure too. */
MUST_USE enum status printer_prepare(struct printer *printer, const struct arguments *arguments,
                                     struct error *error);
void printer_release(struct printer *printer);

/* Writes only when there is plenty. */
MUST_USE enum status printer_add(struct printer *printer, const seula_event *received,
                                 struct error *error);

/* For when no more events are waiting. It flushes, unless `may_hold_back`. */
MUST_USE enum status printer_pause(struct printer *printer, struct error *error);

/* Writes all that was added. The first event to be flushed as CSV fixes the columns. */
MUST_USE enum status printer_flush(struct printer *printer, struct error *error);

/* Whether every event that was added has been written. */
static inline bool printer_is_drained(const struct printer *printer)
{
    return printer->text.size == 0 && !printer->is_holding && !printer->has_failed;
}
