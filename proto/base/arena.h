/* Many small allocations that are freed together. A zeroed struct is an empty arena. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *newest;
    size_t used_bytes;
    size_t held_bytes;  /* Taken from malloc. */
    size_t limit_bytes; /* Bounds `used_bytes`. 0 is no limit. */
};

/* Uninitialised, and aligned for pointers and 64-bit numbers. NULL past the limit, or when out of
 * memory. */
void *arena_allocate(struct arena *arena, size_t size);

/* Frees everything and keeps the limit. */
void arena_release(struct arena *arena);
