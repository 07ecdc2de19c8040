/* Reads a batch of events as points in a space: a key for each event on each dimension. The work
 * follows what the events have, however many dimensions the space has. */
#pragma once

#include "matcher/index/space.h"
#include "proto/event/event.h"

/* None of them falls as the key rises. */
enum scale {
    SCALE_LINEAR, /* The key itself. */
    SCALE_LOG,    /* Its rank. */
    SCALE_STEPS,  /* Its floor plus its ceiling, so an integer has a step to itself. */
    SCALE_COUNT,
};

/* A key, on each scale. All are NaN where it is absent. */
struct coordinate {
    double on_scale[SCALE_COUNT];
};

/* `key` is not absent. */
static inline double key_measure(double key, enum scale scale)
{
    if (scale != SCALE_STEPS) {
        return scale == SCALE_LINEAR ? key : (double)key_rank(key);
    }
    /* Without SSE4, floor and ceil would be calls. */
    double bounded = key < -0x1p50 ? -0x1p50 : key;
    bounded = bounded < 0x1p50 ? bounded : 0x1p50;
    int64_t whole = (int64_t)bounded;
    return (double)(2 * whole + (bounded > (double)whole) - (bounded < (double)whole));
}

static inline struct coordinate coordinate_of(double key)
{
    return (struct coordinate){{key, key_measure(key, SCALE_LOG), key_measure(key, SCALE_STEPS)}};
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
