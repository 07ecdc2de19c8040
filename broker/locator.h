/* Finds the first committed event at or after both a position and a time. */
#pragma once

#include "broker/reading.h"

/* Zero it, and set the first three. */
struct locator {
    struct stream *stream;
    void (*resume)(void *owner, const struct error *failure); /* `failure` is NULL to ask again. */
    void *owner;

    struct reading reading;
    struct slice chunk; /* Its last read, which may answer the next question too. */
    struct log_place chunk_first;
};

struct location {
    uint64_t position; /* The log's end, if there is no such event. */
    uint64_t events_before;
    uint64_t unix_ms;
};

/* False if it must read the disk first. */
bool locator_find(struct locator *locator, uint64_t position, uint64_t unix_ms,
                  struct location *location);

/* Never reads the disk, and is false where it would have to. It then takes the events of that
 * extent to be spread evenly over its positions, and all to be as late as the last. */
bool locator_estimate(const struct stream *stream, uint64_t position, struct location *location);

void locator_release(struct locator *locator);
