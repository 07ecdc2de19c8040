/* How the access file names an HTTP token: by its SHA-256, so that the file gives none away. A
 * token is long and random, so the hash needs no salt. This needs libsodium. */
#pragma once

#include <sodium.h>

#include "proto/base/bytes.h"

/* A token begins so, which lets people, and scanners of secrets, tell what it is. */
#define TOKEN_PREFIX "seula_"
#define TOKEN_HASH_PREFIX "sha256:"

struct token_hash {
    char text[sizeof TOKEN_HASH_PREFIX + 2 * (size_t)crypto_hash_sha256_BYTES];
};

static inline struct token_hash token_hash(struct bytes token)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, token.data, token.size);
    struct token_hash hash = {TOKEN_HASH_PREFIX};
    sodium_bin2hex(hash.text + strlen(TOKEN_HASH_PREFIX), 2 * sizeof digest + 1, digest,
                   sizeof digest);
    return hash;
}
