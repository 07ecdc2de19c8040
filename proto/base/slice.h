/* Bytes in memory that several holders share, on any threads, and that the last of them frees.
 * This is how cores in one process pass windows by pointer. A zeroed struct is an empty slice. */
#pragma once

#include "proto/base/buffer.h"

struct slice {
    struct bytes bytes;
    struct blob *blob;
};

/* Makes a slice of `size` new bytes and returns them to be filled, or NULL when out of memory.
 * Bytes must not change once another holder can see them. */
MUST_USE uint8_t *slice_allocate(struct slice *slice, size_t size);

/* False when out of memory. */
MUST_USE bool slice_copy(struct slice *slice, struct bytes bytes);

/* Makes a slice of bytes that `owner` has. The last holder calls `release`. False when out of
 * memory, and the owner is then still the caller's. */
MUST_USE bool slice_adopt(struct slice *slice, struct bytes bytes, void (*release)(void *owner),
                          void *owner);

/* Moves a buffer's memory to a slice, and leaves the buffer empty. False when out of memory, now or
 * while the buffer was written. */
MUST_USE bool slice_from_buffer(struct slice *slice, struct buffer *buffer);

/* A new reference to `part`, which lies in the same memory as `slice`. */
struct slice slice_share(struct slice slice, struct bytes part);

/* The same, of all of it, or a copy if it is only lent. False when out of memory. */
MUST_USE bool slice_keep(struct slice *kept, struct slice slice);

/* Drops the reference and leaves an empty slice. */
void slice_release(struct slice *slice);
