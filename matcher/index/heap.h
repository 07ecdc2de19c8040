/* The index's own allocator. It exists to put a large index on huge pages, and to count its bytes.
 *
 *     chunk = header | block | block | ... | end mark
 *
 * Free neighbours merge, and a chunk that is wholly free goes back to the system. Chunks start
 * small, so a small index stays small. It ends the process when memory runs out. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
    CACHE_LINE_BYTES = 64,
    HEAP_BIN_COUNT = 64
};

struct heap {
    size_t alignment; /* 16 to CACHE_LINE_BYTES. Set it in a zeroed struct. */
    size_t held_bytes;
    size_t used_bytes;
    LIST_HEAD(, heap_chunk) chunks;
    struct heap_chunk *spare; /* An empty one, kept so that a size on the brink does not thrash. */
    uint64_t filled_bins;
    LIST_HEAD(, heap_block) bins[HEAP_BIN_COUNT]; /* Free blocks, by size. */
};

/* Frees every block. */
void heap_release(struct heap *heap);

/* Zeroed memory. */
__attribute__((returns_nonnull, malloc)) void *heap_allocate(struct heap *heap, size_t size);

/* The same, but not zeroed, so that pages are not touched until they are used. */
__attribute__((returns_nonnull, malloc)) void *heap_take(struct heap *heap, size_t size);

/* Takes NULL. */
void heap_free(struct heap *heap, void *memory);

/* Moves the first `kept_size` bytes of `memory` to a new block of `size`. The rest is not zeroed.
 */
__attribute__((returns_nonnull)) void *heap_resize(struct heap *heap, void *memory,
                                                   size_t kept_size, size_t size);
