#include "bench/elastic/queue.h"

#include <math.h>

/* Moves the head past so many events, and returns the mean of the times at which they arrived. */
static double take(struct queue *queue, const struct trace *trace, double events, double until_s)
{
    double sum_s = 0;
    double left = events;
    while (left > 0 && queue->head_s < until_s) {
        size_t row = (size_t)queue->head_s / trace->row_s;
        double rate = trace->rates[row];
        double row_end_s = MIN((double)((row + 1) * trace->row_s), until_s);
        double in_row = (row_end_s - queue->head_s) * rate;
        double taken = MIN(in_row, left);
        double end_s = taken < in_row ? queue->head_s + taken / rate : row_end_s;
        sum_s += taken * (queue->head_s + end_s) / 2;
        left -= taken;
        queue->head_s = end_s;
    }
    return left < events ? sum_s / (events - left) : queue->head_s;
}

struct queue_step queue_advance(struct queue *queue, const struct trace *trace, double from_s,
                                double length_s, double capacity)
{
    double until_s = MIN(from_s + length_s, (double)trace->seconds);
    struct queue_step step = {.arrived = trace_rate(trace, (size_t)from_s) * length_s};
    bool had_backlog = queue->backlog > 0;
    step.served = MIN(queue->backlog + step.arrived, capacity * length_s);
    queue->backlog = queue->backlog + step.arrived - step.served;
    if (had_backlog || queue->backlog > 0) {
        step.waiting_s = fmax(0, from_s + length_s / 2 - take(queue, trace, step.served, until_s));
    }
    if (queue->backlog <= 0) {
        queue->head_s = until_s;
    }
    step.oldest_s = until_s - queue->head_s;
    return step;
}

struct queue_step queue_finish(struct queue *queue, const struct trace *trace, double capacity)
{
    double end_s = (double)trace->seconds;
    struct queue_step step = {.served = queue->backlog};
    step.waiting_s = end_s + step.served / capacity / 2 - take(queue, trace, step.served, end_s);
    queue->backlog = 0;
    return step;
}
