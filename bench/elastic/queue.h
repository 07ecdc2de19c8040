/* One first-in, first-out queue that all nodes serve. Events are a fluid, which flows in evenly
 * within each of the trace's rows, so nothing waits while there is capacity to spare. */
#pragma once

#include "bench/elastic/trace.h"

/* A zeroed one is at the trace's start. */
struct queue {
    double backlog;
    double head_s; /* When the first that waits arrived. */
};

struct queue_step {
    double arrived;
    double served;
    double waiting_s; /* The mean, for those that were served. */
    double oldest_s;  /* The age of the first that waits, at the end. */
};

/* The step lies within one second. `capacity` is in events a second. */
struct queue_step queue_advance(struct queue *queue, const struct trace *trace, double from_s,
                                double length_s, double capacity);

/* Serves all that still waits at the trace's end. */
struct queue_step queue_finish(struct queue *queue, const struct trace *trace, double capacity);
