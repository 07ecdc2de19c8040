#include "proto/base/array.h"

#include "proto/base/bytes.h"

enum {
    FIRST_CAPACITY = 4
};

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t count = MAX(MAX(wanted, *capacity + *capacity / 2), FIRST_CAPACITY);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, count, item_size);
    if (memory == NULL) {
        return false;
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = count;
    return true;
}
