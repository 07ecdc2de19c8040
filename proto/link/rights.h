/* What a peer may do. Its host knows that from the key that it connected with. */
#pragma once

#include "proto/base/bytes.h"

enum right {
    RIGHT_PUBLISH,
    RIGHT_SUBSCRIBE,
    RIGHT_ADMIN,
    RIGHT_NODE,
};

struct guard {
    /* `stream` is empty where the right is over the whole cluster. */
    bool (*permits)(void *host, uint64_t peer, enum right right, struct bytes stream);
    void *host;
};

static inline bool guard_permits_all(void *host, uint64_t peer, enum right right,
                                     struct bytes stream)
{
    (void)host;
    (void)peer;
    (void)right;
    (void)stream;
    return true;
}

/* For a node that has no keys. */
#define GUARD_OPEN ((struct guard){guard_permits_all, NULL})
