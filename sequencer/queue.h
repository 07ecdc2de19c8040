/* The matches that wait for one subscriber, already encoded as the runs that will be delivered. A
 * zeroed struct is empty. Its owner bounds it. */
#pragma once

#include "proto/base/fifo.h"
#include "proto/base/slice.h"
#include "proto/match/run.h"

/* A run takes no more entries once it has reached this. */
#define DELIVERY_BYTES (128 * KIB)

struct queued_run {
    struct slice run;
    uint64_t count;
    uint64_t end; /* Its last position, plus one. */
};

struct queue {
    FIFO(struct queued_run) full;
    size_t full_bytes;
    struct run_writer open;
    size_t likely_bytes; /* The next run is given room for as much as the last had. */
};

static inline size_t queue_bytes(const struct queue *queue)
{
    return queue->full_bytes + queue->open.out.size;
}

/* Empties it, and frees its memory. */
void queue_clear(struct queue *queue);

void queue_add(struct queue *queue, const struct run_entry *entry);

/* Takes the oldest run, which the caller releases. The queue must not be empty. */
struct queued_run queue_take(struct queue *queue);
