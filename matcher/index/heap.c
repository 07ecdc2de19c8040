#include "matcher/index/heap.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "proto/base/bytes.h"
#include "proto/base/must.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

#define HUGE_PAGE_BYTES (2 * MIB)
#define FIRST_CHUNK_BYTES KIB

struct heap_chunk {
    LIST_ENTRY(heap_chunk) link;
    size_t size;
};

/* Sizes are in units of the heap's alignment, and include the tag. */
struct heap_block {
    uint32_t units : 31; /* 0 marks a chunk's end. */
    uint32_t is_free : 1;
    uint32_t units_before;       /* 0 in a chunk's first block. */
    LIST_ENTRY(heap_block) link; /* A used block's contents start here. */
};

#define TAG_BYTES offsetof(struct heap_block, link)

static struct heap_block *block_at(const struct heap *heap, struct heap_block *from, int64_t units)
{
    return (struct heap_block *)((char *)from + units * (int64_t)heap->alignment);
}

static struct heap_block *first_block(struct heap_chunk *chunk)
{
    return (struct heap_block *)((char *)chunk + CACHE_LINE_BYTES - TAG_BYTES);
}

/* Four bins to each doubling. */
static unsigned bin_of(size_t units)
{
    if (units < 8) {
        return (unsigned)units;
    }
    unsigned shift = 61 - (unsigned)__builtin_clzll(units);
    return MIN(4 * shift + (unsigned)(units >> shift), HEAP_BIN_COUNT - 1);
}

static void set_units(const struct heap *heap, struct heap_block *block, size_t units)
{
    block->units = units & INT32_MAX;
    block_at(heap, block, block->units)->units_before = block->units;
}

static void list_block(struct heap *heap, struct heap_block *block)
{
    unsigned bin = bin_of(block->units);
    block->is_free = true;
    LIST_INSERT_HEAD(&heap->bins[bin], block, link);
    heap->filled_bins |= (uint64_t)1 << bin;
}

static void unlist_block(struct heap *heap, struct heap_block *block)
{
    unsigned bin = bin_of(block->units);
    block->is_free = false;
    LIST_REMOVE(block, link);
    heap->filled_bins &= ~((uint64_t)LIST_EMPTY(&heap->bins[bin]) << bin);
}

/* mmap does not align to a huge page, so it maps one more and trims the ends. */
static void *map_huge_pages(size_t size)
{
    char *start = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(start != MAP_FAILED);
    size_t skipped = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (skipped > 0) {
        munmap(start, skipped);
    }
    munmap(start + skipped + size, HUGE_PAGE_BYTES - skipped);
    madvise(start + skipped, size, MADV_HUGEPAGE); /* Where it is refused, we are only slower. */
    return start + skipped;
}

static struct heap_chunk *chunk_new(struct heap *heap, size_t block_bytes)
{
    size_t size = MAX(MIN(heap->held_bytes / 2, HUGE_PAGE_BYTES), block_bytes + CACHE_LINE_BYTES);
    size = roundup(size, size > HUGE_PAGE_BYTES / 2 ? HUGE_PAGE_BYTES : FIRST_CHUNK_BYTES);
    MUST(size / heap->alignment <= INT32_MAX);
    struct heap_chunk *chunk = size >= HUGE_PAGE_BYTES
                                   ? map_huge_pages(size)
                                   : must_have(aligned_alloc(CACHE_LINE_BYTES, size));
    chunk->size = size;
    LIST_INSERT_HEAD(&heap->chunks, chunk, link);
    heap->held_bytes += size;

    struct heap_block *block = first_block(chunk);
    size_t units = (size - CACHE_LINE_BYTES) / heap->alignment;
    memset(block, 0, TAG_BYTES);
    memset(block_at(heap, block, (int64_t)units), 0, TAG_BYTES);
    set_units(heap, block, units);
    return chunk;
}

static void chunk_free(struct heap *heap, struct heap_chunk *chunk)
{
    LIST_REMOVE(chunk, link);
    heap->held_bytes -= chunk->size;
    ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
    if (chunk->size >= HUGE_PAGE_BYTES) {
        munmap(chunk, chunk->size);
    } else {
        free(chunk);
    }
}

void heap_release(struct heap *heap)
{
    for (struct heap_chunk *chunk = LIST_FIRST(&heap->chunks), *next; chunk != NULL; chunk = next) {
        next = LIST_NEXT(chunk, link);
        chunk_free(heap, chunk);
    }
    *heap = (struct heap){.alignment = heap->alignment};
}

/* A block of at least `units`, which is in no bin. */
static struct heap_block *take_block(struct heap *heap, size_t units)
{
    unsigned bin = bin_of(units);
    struct heap_block *block = LIST_FIRST(&heap->bins[bin]);
    if (block == NULL || block->units < units) {
        uint64_t larger = heap->filled_bins & (~(uint64_t)1 << bin);
        block = larger == 0 ? NULL : LIST_FIRST(&heap->bins[__builtin_ctzll(larger)]);
    }
    if (block != NULL) {
        unlist_block(heap, block);
        return block;
    }
    if (heap->spare != NULL && first_block(heap->spare)->units >= units) {
        block = first_block(heap->spare);
        heap->spare = NULL;
        return block;
    }
    return first_block(chunk_new(heap, units * heap->alignment));
}

void *heap_take(struct heap *heap, size_t size)
{
    size_t units = howmany(MAX(TAG_BYTES + size, sizeof(struct heap_block)), heap->alignment);
    struct heap_block *block = take_block(heap, units);
    size_t extra_units = block->units - units;
    if (extra_units * heap->alignment >= sizeof *block) {
        struct heap_block *rest = block_at(heap, block, (int64_t)units);
        ASAN_UNPOISON_MEMORY_REGION(rest, sizeof *rest);
        set_units(heap, block, units);
        set_units(heap, rest, extra_units);
        list_block(heap, rest);
    }
    heap->used_bytes += block->units * heap->alignment;
    char *memory = (char *)block + TAG_BYTES;
    ASAN_POISON_MEMORY_REGION(memory, block->units * heap->alignment - TAG_BYTES);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *heap_allocate(struct heap *heap, size_t size)
{
    return memset(heap_take(heap, size), 0, size);
}

/* Keeps an empty chunk as the spare while that is small beside what is in use. */
static void retire_chunk(struct heap *heap, struct heap_chunk *chunk)
{
    if (heap->spare != NULL) {
        chunk_free(heap, heap->spare);
    }
    heap->spare = chunk;
    if (chunk->size > MIN(heap->used_bytes, HUGE_PAGE_BYTES)) {
        chunk_free(heap, chunk);
        heap->spare = NULL;
    }
}

void heap_free(struct heap *heap, void *memory)
{
    if (memory == NULL) {
        return;
    }
    struct heap_block *block = (struct heap_block *)((char *)memory - TAG_BYTES);
    MUST(!block->is_free);
    heap->used_bytes -= block->units * heap->alignment;
    ASAN_POISON_MEMORY_REGION(memory, block->units * heap->alignment - TAG_BYTES);
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);

    struct heap_block *after = block_at(heap, block, block->units);
    if (after->is_free) {
        unlist_block(heap, after);
        set_units(heap, block, (size_t)block->units + after->units);
    }
    struct heap_block *before = block_at(heap, block, -(int64_t)block->units_before);
    if (before->is_free) {
        unlist_block(heap, before);
        set_units(heap, before, (size_t)before->units + block->units);
        block = before;
    }
    if (block->units_before == 0 && block_at(heap, block, block->units)->units == 0) {
        retire_chunk(heap, (struct heap_chunk *)((char *)block + TAG_BYTES - CACHE_LINE_BYTES));
    } else {
        list_block(heap, block);
    }
}

void *heap_resize(struct heap *heap, void *memory, size_t kept_size, size_t size)
{
    void *moved = heap_take(heap, size);
    if (kept_size > 0) {
        memcpy(moved, memory, kept_size);
    }
    heap_free(heap, memory);
    return moved;
}
