/* The table of keys that a run of events shares. Events refer to a key by its number.
 *
 * Encoded, it is each key's varint size and UTF-8, one after another. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/buffer.h"

/* A table travels with every batch and delivery that uses it, so writers start a new one once it
 * has outgrown this. Only a single event's keys can make it larger. */
#define NAMES_SHARED_BYTES (2 * KIB)

struct name_place {
    uint32_t offset;
    uint32_t size;
};

/* It owns its bytes. A zeroed struct is an empty table. */
struct names {
    struct buffer encoded;
    ARRAY(struct name_place) places;
};

void names_release(struct names *names);
void names_clear(struct names *names);

static inline uint32_t names_count(const struct names *names)
{
    return (uint32_t)names->places.count;
}

static inline struct bytes names_encoded(const struct names *names)
{
    return buffer_bytes(&names->encoded);
}

static inline struct bytes names_get(const struct names *names, uint32_t number)
{
    struct name_place place = names->places.items[number];
    return bytes_of(names->encoded.data + place.offset, place.size);
}

/* Appends a key, which takes the next number. False when out of memory. */
MUST_USE bool names_add(struct names *names, struct bytes key);

/* Validates `encoded` and makes it the contents. It costs one comparison if it already is. After a
 * failure the table is empty. */
MUST_USE enum status names_load(struct names *names, struct bytes encoded, struct error *error);
