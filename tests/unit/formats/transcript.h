/* Runs a reader over some input, and keeps all that it says. It aborts if an event is not valid. */
#pragma once

#include "proto/formats/reader.h"

struct transcript {
    enum status status;
    struct error error;
    uint64_t skipped;
    struct buffer events;   /* JSON Lines. */
    struct buffer messages; /* Warnings, skipped rows and the error, one a line. */
    struct buffer history;  /* Both, in order, with each event's line and names table. */
    struct limits limits;
};

struct reader_sink transcript_sink(struct transcript *transcript);

/* The chunks have seeded sizes from 1 to `chunk_max`, or with 0 there is one. */
struct transcript transcript_of(struct bytes input, const struct reader_options *options,
                                const struct limits *limits, size_t chunk_max, uint64_t seed);

bool transcript_equal(const struct transcript *left, const struct transcript *right);
void transcript_release(struct transcript *transcript);
