/* Numbers distinct strings 0, 1, 2... in the order that they first come. A zeroed struct is empty;
 * set `seed` before the first use where clients choose the strings. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/buffer.h"

#define INTERNER_NONE UINT32_MAX

struct interner {
    uint64_t seed;
    struct buffer text;
    ARRAY(size_t) ends; /* Where each string ends in `text`. */
    uint32_t *slots;    /* Open addressing: a string's number plus one, or 0. */
    size_t slot_count;
};

void interner_release(struct interner *interner);

static inline uint32_t interner_count(const struct interner *interner)
{
    return (uint32_t)interner->ends.count;
}

/* Valid until the next interner_add. */
static inline struct bytes interner_get(const struct interner *interner, uint32_t number)
{
    size_t start = number == 0 ? 0 : interner->ends.items[number - 1];
    return bytes_of(interner->text.data + start, interner->ends.items[number] - start);
}

/* The string's number, or INTERNER_NONE. */
uint32_t interner_find(const struct interner *interner, struct bytes string);

/* The string's number, new or old. INTERNER_NONE when out of memory. */
uint32_t interner_add(struct interner *interner, struct bytes string);
