/* Has new cubes cut, from some of a stream's filters and from events that it reads at several
 * places in the recent log. So it needs nothing to have been gathered beforehand, by this leader or
 * any. */
#pragma once

#include "broker/pass/state.h"
#include "broker/reading.h"

struct sampler {
    struct stream *stream;
    uint32_t owner_count;
    uint64_t filters; /* What the stream had as it began. */
    uint64_t events;

    struct hpartition *hpartition;
    uint64_t first; /* The positions that it samples. */
    uint64_t span;
    unsigned probe;
    struct reading reading;
    bool is_reading;
};

struct sampler *sampler_new(struct stream *stream, uint32_t owner_count);
void sampler_free(struct sampler *sampler);

/* Does a short piece of work, and has the stream woken for the next. Gives the cubes at the end. */
struct cubes *sampler_advance(struct sampler *sampler);
