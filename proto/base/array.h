/* A typed array that grows. A zeroed one is empty.
 *
 *     ARRAY(uint32_t) ids = {0};
 *     if (!ARRAY_PUSH(&ids, 7)) { ... out of memory ... }
 *     ARRAY_RELEASE(&ids);
 *
 * The macros evaluate `array` more than once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): it is a type */                        \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* `items` is the address of the array's pointer. On failure nothing changes. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `total` items in all. False when out of memory. */
#define ARRAY_RESERVE(array, total)                                                                \
    ((total) <= (array)->capacity || array_grow(&(array)->items, &(array)->capacity, (total),      \
                                                sizeof(__typeof__(*(array)->items))))

#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE((array), (array)->count + 1) &&                                                 \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#define ARRAY_RELEASE(array)                                                                       \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))
