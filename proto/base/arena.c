#include "proto/base/arena.h"

#include <stdlib.h>

#include "proto/base/bytes.h"

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK_BYTES = 1000
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    size_t capacity;
    _Alignas(ALIGNMENT) uint8_t data[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2) {
        return NULL;
    }
    size = roundup(size, (size_t)ALIGNMENT);
    if (arena->limit_bytes != 0 && arena->used_bytes + size > arena->limit_bytes) {
        return NULL;
    }
    struct arena_block *block = arena->newest;
    if (block == NULL || size > block->capacity - block->size) {
        size_t capacity = MAX(MAX(size, arena->used_bytes), FIRST_BLOCK_BYTES);
        block = malloc(sizeof *block + capacity);
        if (block == NULL) {
            return NULL;
        }
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
        arena->held_bytes += sizeof *block + capacity;
    }
    void *memory = block->data + block->size;
    block->size += size;
    arena->used_bytes += size;
    return memory;
}

void arena_release(struct arena *arena)
{
    while (arena->newest != NULL) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){.limit_bytes = arena->limit_bytes};
}
