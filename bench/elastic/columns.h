/* Finds a trace's two columns, and reads their cells. */
#pragma once

#include "proto/event/event.h"

/* A zeroed one has not been found yet. */
struct columns {
    struct buffer time;
    struct buffer count;
    int64_t unit_s; /* Of the times, or 0 if they are dates. */
    int64_t per_s;  /* If the counts are rates, the time that they are for. Otherwise 0. */
};

/* From the table's first row. */
MUST_USE enum status columns_find(struct columns *columns, const struct event *row,
                                  struct error *error);
void columns_release(struct columns *columns);

/* An empty count is NAN. */
MUST_USE enum status columns_read(const struct columns *columns, const struct event *row,
                                  int64_t *time_s, double *count, struct error *error);
