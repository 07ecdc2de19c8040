#include "proto/event/identity.h"

#include "proto/base/hash.h"

static bool is_int64(double real)
{
    return real >= -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real;
}

bool identity_find(const struct event *event, struct bytes path, struct identity *identity)
{
    struct value value = event_find(event, path);
    uint8_t digits[sizeof(uint64_t)];
    struct bytes content = bytes_of(digits, sizeof digits);
    if (value.type == VALUE_DOUBLE && value.bytes.size == 0 && is_int64(value.real)) {
        value = value_integer((int64_t)value.real);
    }
    if (value.type == VALUE_STRING || (value.type == VALUE_DOUBLE && value.bytes.size > 0)) {
        content = value.bytes; /* Long numbers that share a double are still different ids. */
    } else if (value.type == VALUE_BOOLEAN) {
        store_u64(digits, value.boolean);
    } else if (value_is_number(&value)) {
        store_u64(digits, (uint64_t)value.integer); /* A double's bits. */
    } else {
        return false;
    }
    XXH128_hash_t hash = XXH3_128bits_withSeed(content.data, content.size, value.type);
    *identity = (struct identity){hash.low64, hash.high64};
    return true;
}
