/* What the threads of one run share. */
#pragma once

#include <semaphore.h>

#include "bench/run/histogram.h"

enum {
    CACHE_LINE_BYTES = 64
};

struct stage {
    const struct system *system;
    const struct plan *plan;
    struct bytes payload; /* Every event's, but for its stamp. */
    uint32_t timed_every; /* A subscriber reads the clock at one delivery in so many. */
    struct sender *senders;
    struct receiver *receivers;

    atomic_bool is_stopping;
    sem_t news; /* Posted by each thread as it ends. */

    _Alignas(CACHE_LINE_BYTES) struct histogram delivery; /* Since the last tick. */
    struct histogram acknowledgement;
    struct histogram sending;
};

/* For a count that one thread writes for each event, and others look at now and then. */
static inline void count_set(_Atomic uint64_t *count, uint64_t value)
{
    atomic_store_explicit(count, value, memory_order_release);
}
