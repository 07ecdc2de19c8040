/* Events that share one names table: what a publisher sends, and what a log record holds.
 *
 *     batch = varint(size of names) names event*
 */
#pragma once

#include "proto/base/limits.h"
#include "proto/event/event.h"

struct batch {
    struct bytes names;  /* For names_load. */
    struct bytes events; /* For event_take. */
};

/* Splits a batch that has been validated. */
static inline struct batch batch_open(struct bytes encoded)
{
    struct cursor cursor = cursor_over(encoded);
    struct bytes names = cursor_sized(&cursor);
    return (struct batch){names, cursor.rest};
}

/* Checks every event and counts them. It leaves the batch's table in `names`. */
MUST_USE enum status batch_validate(struct bytes encoded, const struct limits *limits,
                                    struct names *names, uint32_t *count, struct error *error);

/* Collects events from any source into a batch. A zeroed struct is empty. */
struct batch_writer {
    struct buffer names;
    struct buffer events;
    uint32_t count;
    uint64_t event_bytes_max;         /* The limit that its events are within, or 0. */
    struct event_builder *translator; /* For events whose tables do not agree with `names`. */
};

void batch_writer_release(struct batch_writer *writer);

/* STATUS_FULL, with nothing added, if the event's keys cannot join this batch's table. An empty
 * batch takes any event. The only other failure is STATUS_NO_MEMORY. */
MUST_USE enum status batch_writer_add(struct batch_writer *writer, const struct event *event);

/* Appends the encoded batch to `out`, and leaves the writer empty. */
void batch_writer_take(struct batch_writer *writer, struct buffer *out);
