/* Working arrays that the index keeps from one call to the next, and counts in its bytes. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/must.h"

#define SCRATCH_BYTES(array) ((array)->capacity * sizeof(__typeof__(*(array)->items)))

/* Makes room for `extra` more items, and has the address of the first. `count` is unchanged. */
#define SCRATCH_ROOM(array, extra)                                                                 \
    (MUST(ARRAY_RESERVE((array), (array)->count + (extra) + 1)), (array)->items + (array)->count)

/* Lengthens the array with zeros to at least `total` items. */
#define SCRATCH_EXTEND(array, total)                                                               \
    do {                                                                                           \
        if ((array)->count < (total)) {                                                            \
            MUST(ARRAY_RESERVE((array), (total)));                                                 \
            memset((array)->items + (array)->count, 0,                                             \
                   ((total) - (array)->count) * sizeof(__typeof__(*(array)->items)));              \
            (array)->count = (total);                                                              \
        }                                                                                          \
    } while (0)
