/* What the executor needs of whatever starts and stops nodes. Every call can be repeated. */
#pragma once

#include "controller/policy.h"

enum {
    NODE_NAME_BYTES = 64
};

enum driver_verb {
    DRIVER_START, /* The node is to have the call's name, and that layer's role alone. */
    DRIVER_STOP,  /* Answered once the node is gone, or if there was none. */
    DRIVER_LIST,  /* The layer's nodes that were started and have not been stopped. */
};

struct driver_call {
    enum driver_verb verb;
    enum layer layer;
    char name[NODE_NAME_BYTES];      /* Such as "seula-matcher-0", or empty for a list. */
    char type[NODE_TYPE_NAME_BYTES]; /* For a start. */
};

struct listed_node {
    char name[NODE_NAME_BYTES];
    bool has_order; /* If so, nodes can only be retired from the highest order down. */
    uint64_t order;
};

struct driver_answer {
    struct driver_call call;
    const struct error *failure; /* NULL if all is well. */
    const struct listed_node *nodes;
    size_t node_count;
};

/* `submit` borrows the call, never blocks and never calls back. Each call is answered once, within
 * a time limit. Those for one layer that are not starts are carried out in order. */
struct driver {
    void (*submit)(void *host, const struct driver_call *call); /* NULL if there is no driver. */
    void *host;
    const char *name;
    bool is_local; /* Its nodes are this process's own, so no other controller can stop them. */
};

struct driver_listener {
    void (*answer)(void *owner, const struct driver_answer *answer);
    void *owner;
};
