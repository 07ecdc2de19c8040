/* Starts memory on its way to the cache. */
#pragma once

#include "matcher/index/heap.h"

/* GCC takes a function that only prefetches to have no effect, and drops the calls to it, unless it
 * has inlined them first. */
#define PREFETCHER static inline __attribute__((always_inline))

PREFETCHER void prefetch(const void *address)
{
    __builtin_prefetch(address);
}

/* `size` is not 0. The processor follows a long run by itself, so only its start is asked for. */
PREFETCHER void prefetch_bytes(const void *start, size_t size)
{
    size_t size_max = 16 * CACHE_LINE_BYTES;
    const char *end = (const char *)start + (size < size_max ? size : size_max);
    const char *line = (const char *)start - (uintptr_t)start % CACHE_LINE_BYTES;
    do {
        prefetch(line);
        line += CACHE_LINE_BYTES;
    } while (line < end);
}
