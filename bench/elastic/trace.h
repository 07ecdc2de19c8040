/* A load over time, from a table of times and counts. docs/elastic.md gives the rules. */
#pragma once

#include "proto/formats/reader.h"

enum {
    TRACE_DAYS_MAX = 35
};

struct trace {
    double *rates; /* Events a second, for each row's stretch of time. */
    size_t row_s;
    size_t seconds;
    uint64_t unix_s; /* Of its start. Times that are no dates count from a Monday's midnight. */
};

/* Warnings go to stderr. `scale` multiplies every count. */
MUST_USE enum status trace_read(struct trace *trace, const struct reader_options *options,
                                double scale, struct error *error);
void trace_release(struct trace *trace);

static inline double trace_rate(const struct trace *trace, size_t second)
{
    return trace->rates[second / trace->row_s];
}
