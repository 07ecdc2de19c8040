/* Follows one layer's nodes on a running server, by asking it now and then. */
#pragma once

#include <jansson.h>

#include "bench/common/caller.h"
#include "bench/elastic/outcome.h"

/* Set the first two. */
struct roll {
    struct caller *caller;
    struct outcome *outcome; /* It is told of each node that is paid for. */

    struct headcount nodes;
    double utilisation;
    json_t *rented; /* By name: the type, and when the node was first seen. */
};

/* Brings the roll up to date, and adds the starts and stops since the last call to `second`. */
void roll_call(struct roll *roll, double now_s, struct second *second);

/* Ends every rental. */
void roll_close(struct roll *roll, double now_s);
