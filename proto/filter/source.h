/* A filter's text while it is parsed, and the first fault found in it, which reads:
 *
 *     == is not an operator, at column 5
 *       mag == 4
 *           ^
 *     hint: write = to test equality
 */
#pragma once

#include "proto/base/status.h"
#include "proto/filter/characters.h"

struct source {
    struct bytes text; /* A NUL follows it, so a scanner may look one byte past the end. */
    enum status status;
    struct error *error;
};

static inline struct bytes source_slice(const struct source *source, uint32_t start, uint32_t end)
{
    return bytes_of(source->text.data + start, end - start);
}

/* Refuses the text at byte `place`, unless it has failed already. `format` makes two lines: the
 * fault and the hint. A user's text goes into them as a snippet. */
PRINTF_LIKE(3)
__attribute__((cold)) void source_refuse(struct source *source, uint32_t place, const char *format,
                                         ...);

/* Returns `memory`, and makes it the source's failure if that is NULL. */
static inline void *source_require(struct source *source, void *memory)
{
    if (memory == NULL && source->status == STATUS_OK) {
        source->status = FAIL_NO_MEMORY(source->error);
    }
    return memory;
}
