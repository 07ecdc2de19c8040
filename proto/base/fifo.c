#include "proto/base/fifo.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 4
};

bool fifo_grow(void *items, size_t head, size_t *capacity, size_t item_size)
{
    size_t count = *capacity == 0 ? FIRST_CAPACITY : 2 * *capacity;
    char *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, count, item_size);
    if (memory == NULL) {
        return false;
    }
    /* The items that had wrapped round now follow the others. */
    memcpy(memory + *capacity * item_size, memory, head * item_size);
    memcpy(items, &memory, sizeof memory);
    *capacity = count;
    return true;
}
