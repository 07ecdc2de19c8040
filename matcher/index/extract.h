/* Reads a batch of events as points in a space: a key for each event on each dimension. The work
 * follows what the events have, however many dimensions the space has. */
#pragma once

#include "matcher/index/space.h"
#include "proto/event/event.h"

/* A key, on the two scales that it may be measured on. Both are NaN where it is absent. */
struct coordinate {
    double on_scale[2];
};

enum scale {
    SCALE_LINEAR, /* The key itself. */
    SCALE_LOG,    /* Its rank. */
};

/* `key` is not absent. */
static inline struct coordinate coordinate_of(double key)
{
    return (struct coordinate){{key, (double)key_rank(key)}};
}

/* One event. */
struct point {
    const uint32_t *rows;
    const struct coordinate *coordinates;
};

static inline double point_measure(struct point point, uint32_t dimension, enum scale scale)
{
    return point.coordinates[point.rows[dimension]].on_scale[scale];
}

static inline double point_key(struct point point, uint32_t dimension)
{
    return point_measure(point, dimension, SCALE_LINEAR);
}

/* A zeroed struct is ready. Use it with one space only. */
struct extraction {
    /* A dimension that the batch has gets a row, of a coordinate for each event. The rest share
     * row 0, where all are absent. */
    ARRAY(uint32_t) rows;
    ARRAY(struct coordinate) coordinates;
    size_t event_count;

    /* The dimensions on which event i may have a key run from present_starts[i] to the next. */
    ARRAY(uint32_t) present;
    ARRAY(size_t) present_starts;

    /* What each key of the names table led to when it was last seen. */
    struct buffer names;
    uint64_t space_version;
    ARRAY(struct route) routes;

    ARRAY(struct found) found;
    ARRAY(struct lookup) lookups;
};

void extraction_release(struct extraction *extraction);
size_t extraction_bytes(const struct extraction *extraction);

/* The events share one names table. The result lasts until the next call, or until the space
 * changes. */
void extract(struct extraction *extraction, struct space *space, const struct event *events,
             size_t count);

static inline struct point extraction_point(const struct extraction *extraction, size_t event)
{
    return (struct point){extraction->rows.items, extraction->coordinates.items + event};
}
