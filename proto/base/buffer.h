/* Bytes that grow. A zeroed struct is an empty buffer.
 *
 * When memory runs out, the write is lost and `failed` stays set until buffer_clear, so a writer
 * may append many times and check once. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Frees the memory and leaves an empty buffer. */
void buffer_release(struct buffer *buffer);

/* The slow half of buffer_reserve. */
bool buffer_grow(struct buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and returns where they go, or NULL. `size` is unchanged. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    bool has_room = buffer->data != NULL && extra <= buffer->capacity - buffer->size;
    return has_room || buffer_grow(buffer, extra) ? buffer->data + buffer->size : NULL;
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return bytes_of(buffer->data, buffer->size);
}

static inline void buffer_append(struct buffer *buffer, struct bytes bytes)
{
    uint8_t *to = buffer_reserve(buffer, bytes.size);
    if (to != NULL && bytes.size > 0) {
        memcpy(to, bytes.data, bytes.size);
        buffer->size += bytes.size;
    }
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, bytes_from_text(text));
}

static inline void buffer_append_u8(struct buffer *buffer, uint8_t value)
{
    buffer_append(buffer, bytes_of(&value, 1));
}

static inline void buffer_append_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *to = buffer_reserve(buffer, VARINT_BYTES_MAX);
    if (to != NULL) {
        buffer->size += (size_t)(store_varint(to, value) - to);
    }
}

/* A varint size, then the bytes. */
static inline void buffer_append_sized(struct buffer *buffer, struct bytes bytes)
{
    uint8_t *to = buffer_reserve(buffer, VARINT_BYTES_MAX + bytes.size);
    if (to != NULL) {
        buffer->size += (size_t)(store_sized(to, bytes) - to);
    }
}

PRINTF_LIKE(2) void buffer_print(struct buffer *buffer, const char *format, ...);

/* The contents as a C string, valid until the next change. The NUL is not counted in `size`. */
const char *buffer_text(struct buffer *buffer);
