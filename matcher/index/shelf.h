/* Pointers by small number, in a heap. Its memory follows the highest number in use. A zeroed
 * struct is empty. */
#pragma once

#include "matcher/index/heap.h"

struct shelf {
    void **items;
    size_t end; /* One past the highest number in use. */
    size_t capacity;
};

/* NULL if there is none. */
static inline void *shelf_get(const struct shelf *shelf, size_t number)
{
    return number < shelf->end ? shelf->items[number] : NULL;
}

/* NULL removes. */
void shelf_set(struct shelf *shelf, struct heap *heap, size_t number, void *item);
