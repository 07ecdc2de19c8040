/* What a peer may do. Its host knows that from the key that it connected with. */
#pragma once

#include "proto/base/bytes.h"

enum right {
    RIGHT_PUBLISH,
    RIGHT_SUBSCRIBE,
    RIGHT_ADMIN,
    RIGHT_NODE,
};

/* Any one of these lets a key know that a stream exists, and where. */
#define RIGHTS_OF_CLIENTS (1U << RIGHT_PUBLISH | 1U << RIGHT_SUBSCRIBE | 1U << RIGHT_ADMIN)

struct guard {
    /* `stream` is empty where the right is over the whole cluster. */
    bool (*permits)(void *host, uint64_t peer, enum right right, struct bytes stream);
    void *host;
};

/* `rights` has a bit for each. */
static inline bool guard_permits_any(const struct guard *guard, uint64_t peer, unsigned rights,
                                     struct bytes stream)
{
    bool may = false;
    for (enum right right = RIGHT_PUBLISH; right <= RIGHT_NODE && !may; right++) {
        may = (rights & 1U << right) != 0 && guard->permits(guard->host, peer, right, stream);
    }
    return may;
}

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
