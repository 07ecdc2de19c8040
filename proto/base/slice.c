#include "proto/base/slice.h"

#include <stdatomic.h>
#include <stdlib.h>

struct blob {
    atomic_size_t references;
    void (*release)(void *owner); /* NULL if the bytes are `data`. */
    void *owner;
    uint8_t data[];
};

uint8_t *slice_allocate(struct slice *slice, size_t size)
{
    struct blob *blob = malloc(sizeof *blob + size);
    if (blob == NULL) {
        return NULL;
    }
    atomic_init(&blob->references, 1);
    blob->release = NULL;
    *slice = (struct slice){bytes_of(blob->data, size), blob};
    return blob->data;
}

bool slice_copy(struct slice *slice, struct bytes bytes)
{
    *slice = (struct slice){0};
    if (bytes.size == 0) {
        return true;
    }
    uint8_t *data = slice_allocate(slice, bytes.size);
    if (data != NULL) {
        memcpy(data, bytes.data, bytes.size);
    }
    return data != NULL;
}

bool slice_adopt(struct slice *slice, struct bytes bytes, void (*release)(void *owner), void *owner)
{
    if (slice_allocate(slice, 0) == NULL) {
        return false;
    }
    slice->bytes = bytes;
    slice->blob->release = release;
    slice->blob->owner = owner;
    return true;
}

bool slice_from_buffer(struct slice *slice, struct buffer *buffer)
{
    bool is_moved = !buffer->failed && slice_adopt(slice, buffer_bytes(buffer), free, buffer->data);
    buffer->data = is_moved ? NULL : buffer->data;
    buffer_release(buffer);
    return is_moved;
}

struct slice slice_share(struct slice slice, struct bytes part)
{
    if (slice.blob != NULL) {
        atomic_fetch_add_explicit(&slice.blob->references, 1, memory_order_relaxed);
    }
    return (struct slice){part, slice.blob};
}

void slice_release(struct slice *slice)
{
    if (slice->blob != NULL &&
        atomic_fetch_sub_explicit(&slice->blob->references, 1, memory_order_acq_rel) == 1) {
        if (slice->blob->release != NULL) {
            slice->blob->release(slice->blob->owner);
        }
        free(slice->blob);
    }
    *slice = (struct slice){0};
}

bool slice_keep(struct slice *kept, struct slice slice)
{
    if (slice.blob == NULL) {
        return slice_copy(kept, slice.bytes);
    }
    *kept = slice_share(slice, slice.bytes);
    return true;
}
