/* What a node needs of etcd: keys with revisions, compare-and-swap, one lease, and a watch.
 *
 * Keys are given without the cluster's prefix. A revision is that of the key's last change, and 0
 * stands for a key that is absent. */
#pragma once

#include "proto/base/bytes.h"

enum store_action {
    STORE_PUT,
    STORE_PUT_LEASED, /* The key goes when this process has been gone for a few seconds. */
    STORE_DELETE,
    STORE_CHECK, /* It only compares. */
};

/* Carried out only if the key has this revision. It is borrowed. */
struct store_change {
    enum store_action action;
    const char *key;
    uint64_t revision;
    struct bytes value;
    uint64_t ticket; /* Unless it is 0, the change is answered, once. */

    const char *fence_key; /* Unless it is NULL, this key must have this revision too. */
    uint64_t fence_revision;
};

enum store_outcome {
    STORE_DONE,
    STORE_REFUSED,
    STORE_UNKNOWN, /* It may have been carried out, or may yet be. */
};

/* `submit` never blocks and never calls back. It need not try again: its caller does. */
struct store {
    void (*submit)(void *host, const struct store_change *change);
    void *host;
};

/* How a host tells a node what the store holds. It gives a whole linearizable reading, as `begin`,
 * a `put` for each key and `end`, with nothing in between. Then it gives every later change, in
 * order, until it has to read again. */
struct store_listener {
    void (*begin)(void *owner);
    void (*put)(void *owner, const char *key, struct bytes value, uint64_t revision);
    void (*remove)(void *owner, const char *key);
    void (*end)(void *owner);
    void (*answer)(void *owner, uint64_t ticket, enum store_outcome outcome);
    void (*set_reach)(void *owner, bool is_reachable); /* It begins unreachable. */
    void *owner;
};
