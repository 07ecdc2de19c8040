/* The sequencer role: parts come from the matcher, and each subscriber's events go out to it in
 * order, as fast as its own credit allows. It keeps nothing that the log cannot give again. */
#pragma once

#include "proto/link/core.h"

struct sequencer_config {
    struct core_config core;
    uint64_t connections_max;
    size_t unit_queue_bytes; /* A subscriber with more than this queued falls back to catch-up. */
    size_t
        node_queue_bytes; /* So do those with the longest queues, when all have more than this. */
};

#define UNIT_QUEUE_BYTES_DEFAULT (32 * MIB)
#define NODE_QUEUE_BYTES_DEFAULT (256 * MIB)

struct sequencer;

struct sequencer *sequencer_new(const struct sequencer_config *config);
void sequencer_free(struct sequencer *sequencer);

struct core sequencer_core(struct sequencer *sequencer);
