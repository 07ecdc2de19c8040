#include "sequencer/queue.h"

#include "proto/base/must.h"

/* Thousands of idle subscribers must not each keep room for a whole run. */
#define KEPT_BYTES (4 * KIB)

void queue_clear(struct queue *queue)
{
    for (size_t i = 0; i < queue->full.count; i++) {
        slice_release(&FIFO_AT(&queue->full, i).run);
    }
    FIFO_RELEASE(&queue->full);
    buffer_release(&queue->open.out);
    *queue = (struct queue){0};
}

static void seal(struct queue *queue)
{
    struct buffer *out = &queue->open.out;
    struct queued_run sealed = {.count = queue->open.count, .end = queue->open.end};
    MUST(out->capacity <= KEPT_BYTES ? slice_copy(&sealed.run, buffer_bytes(out))
                                     : slice_from_buffer(&sealed.run, out));
    MUST(FIFO_PUSH(&queue->full, sealed));
    queue->full_bytes += sealed.run.bytes.size;
    queue->likely_bytes = MIN(sealed.run.bytes.size, DELIVERY_BYTES);
    run_writer_clear(&queue->open);
}

void queue_add(struct queue *queue, const struct run_entry *entry)
{
    if (queue->open.out.size == 0) {
        buffer_reserve(&queue->open.out, queue->likely_bytes + queue->likely_bytes / 8);
    }
    run_write(&queue->open, entry);
    MUST(!queue->open.out.failed);
    if (queue->open.out.size >= DELIVERY_BYTES) {
        seal(queue);
    }
}

struct queued_run queue_take(struct queue *queue)
{
    if (queue->full.count == 0) {
        seal(queue);
    }
    struct queued_run oldest = FIFO_FIRST(&queue->full);
    FIFO_DROP(&queue->full);
    queue->full_bytes -= oldest.run.bytes.size;
    return oldest;
}
