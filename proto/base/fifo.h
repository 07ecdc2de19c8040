/* A typed first-in, first-out ring that grows. A zeroed one is empty. Its owner bounds it.
 *
 * The macros evaluate `fifo` more than once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define FIFO(type)                                                                                 \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): it is a type */                        \
        size_t head;                                                                               \
        size_t count;                                                                              \
        size_t capacity; /* A power of two. */                                                     \
    }

/* Doubles a full ring. `items` is the address of its pointer. On failure nothing changes. */
bool fifo_grow(void *items, size_t head, size_t *capacity, size_t item_size);

/* The item that has `place` older ones before it. */
#define FIFO_AT(fifo, place) ((fifo)->items[((fifo)->head + (place)) & ((fifo)->capacity - 1)])
#define FIFO_FIRST(fifo) FIFO_AT((fifo), 0)
#define FIFO_LAST(fifo) FIFO_AT((fifo), (fifo)->count - 1)

/* False when out of memory. */
#define FIFO_PUSH(fifo, ...)                                                                       \
    (((fifo)->count < (fifo)->capacity ||                                                          \
      fifo_grow(&(fifo)->items, (fifo)->head, &(fifo)->capacity,                                   \
                sizeof(__typeof__(*(fifo)->items)))) &&                                            \
     (FIFO_AT((fifo), (fifo)->count) = (__VA_ARGS__), ++(fifo)->count))

/* Removes the oldest item. */
#define FIFO_DROP(fifo)                                                                            \
    ((fifo)->head = ((fifo)->head + 1) & ((fifo)->capacity - 1), (void)(fifo)->count--)

#define FIFO_RELEASE(fifo)                                                                         \
    (free((fifo)->items), (fifo)->items = NULL,                                                    \
     (void)((fifo)->head = (fifo)->count = (fifo)->capacity = 0))
