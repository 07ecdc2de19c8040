/* The text of server-sent events. An id is a bookmark: where to go on from, and in which life of
 * the stream.
 *
 *     id: 18@36df5f834599fdd5
 *     data: {"mag":5.1} */
#pragma once

#include "client/core/subscription_set.h"
#include "proto/filter/filter.h"

/* After the last id of an answer that is whole, or whose stream was deleted. An EventSource that
 * comes back with one is told to stop, so it neither loops nor makes the stream again. */
#define SSE_END_MARK ".end"
#define SSE_DELETED_MARK ".deleted"

struct sse {
    struct buffer text;
    bool with_meta;
    struct filter *explained; /* Or NULL. */
    uint64_t position;        /* Of the last id. */
};

void sse_release(struct sse *sse);

/* Each appends a whole message, with the set's position as its id. */
void sse_write_event(struct sse *sse, const struct subscription_set *set,
                     const struct arrival *arrival);
void sse_write_position(struct sse *sse, const struct subscription_set *set);
void sse_write_gap(struct sse *sse, const struct subscription_set *set, const struct arrival *gap,
                   const struct error *reason);
void sse_write_end(struct sse *sse, const struct subscription_set *set);
void sse_write_deletion(struct sse *sse, const struct subscription_set *set,
                        const struct error *reason);

/* With no id. A failure that will pass is only a comment, since the client resumes. */
void sse_write_failure(struct sse *sse, const char *name, const struct error *reason);
