/* A borrowed run of bytes, and a bounds-checked cursor for decoding one.
 *
 * Every Seula format is little-endian, and a varint is LEB128. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX */

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* The arguments for "%.*s". */
#define BYTES_PRINT(bytes) (int)(bytes).size, (bytes).size > 0 ? (const char *)(bytes).data : ""

static inline struct bytes bytes_of(const void *data, size_t size)
{
    return (struct bytes){data, size};
}

static inline struct bytes bytes_from_text(const char *text)
{
    return bytes_of(text, strlen(text));
}

/* What follows the first `count` bytes, which must exist. */
static inline struct bytes bytes_after(struct bytes bytes, size_t count)
{
    return count == 0 ? bytes : bytes_of(bytes.data + count, bytes.size - count);
}

static inline bool bytes_starts_with(struct bytes bytes, struct bytes prefix)
{
    return prefix.size <= bytes.size &&
           (prefix.size == 0 || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.size == right.size && bytes_starts_with(left, right);
}

/* Negative, zero or positive, by unsigned bytes. A prefix sorts first. */
static inline int bytes_compare(struct bytes left, struct bytes right)
{
    size_t shared = MIN(left.size, right.size);
    int order = shared == 0 ? 0 : memcmp(left.data, right.data, shared);
    return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

static inline uint32_t load_u32(const uint8_t *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return le32toh(value);
}

static inline uint64_t load_u64(const uint8_t *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return le64toh(value);
}

static inline void store_u32(uint8_t *to, uint32_t value)
{
    value = htole32(value);
    memcpy(to, &value, sizeof value);
}

static inline void store_u64(uint8_t *to, uint64_t value)
{
    value = htole64(value);
    memcpy(to, &value, sizeof value);
}

enum {
    VARINT_BYTES_MAX = 10
};

/* Returns the address after the varint. */
static inline uint8_t *store_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *to++ = (uint8_t)(value | 0x80);
    }
    *to++ = (uint8_t)value;
    return to;
}

/* A varint size, then the bytes. Returns the address after them. */
static inline uint8_t *store_sized(uint8_t *to, struct bytes bytes)
{
    to = store_varint(to, bytes.size);
    return bytes.size == 0 ? to : (uint8_t *)memcpy(to, bytes.data, bytes.size) + bytes.size;
}

/* Reads a varint from bytes that have been validated, and moves `*from` past it. */
static inline uint64_t load_varint(const uint8_t **from)
{
    const uint8_t *at = *from;
    uint64_t value = *at & 0x7f;
    for (unsigned shift = 7; *at++ >= 0x80; shift += 7) {
        value |= (uint64_t)(*at & 0x7f) << shift;
    }
    *from = at;
    return value;
}

/* A read past the end gives zero or no bytes, and sets `failed` for good, so a decoder may read
 * several fields and check once. */
struct cursor {
    struct bytes rest;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){.rest = bytes};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->rest.size = 0;
}

static inline struct bytes cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->rest.size) {
        cursor_fail(cursor);
        size = 0;
    }
    struct bytes taken = bytes_of(cursor->rest.data, (size_t)size);
    cursor->rest = bytes_after(cursor->rest, (size_t)size);
    return taken;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    struct bytes taken = cursor_take(cursor, 1);
    return taken.size > 0 ? taken.data[0] : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    struct bytes taken = cursor_take(cursor, 4);
    return taken.size > 0 ? load_u32(taken.data) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    struct bytes taken = cursor_take(cursor, 8);
    return taken.size > 0 ? load_u64(taken.data) : 0;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    if (cursor->rest.size > 0 && cursor->rest.data[0] < 0x80) {
        cursor->rest.size--;
        return *cursor->rest.data++;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return cursor->failed ? 0 : value;
        }
    }
    cursor_fail(cursor);
    return 0;
}

/* A varint size, then that many bytes. */
static inline struct bytes cursor_sized(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_varint(cursor));
}
