/* XXH3, compiled into its callers so that short keys cost no call. */
#pragma once

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include "proto/base/bytes.h"

/* Use a random `seed` where clients choose the keys. */
static inline uint64_t hash_bytes(struct bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}
