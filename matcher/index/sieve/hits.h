/* The subscriptions that one event matches, and their order on the wire. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct hit {
    uint64_t subscriber;
    uint64_t id;
};

/* Sorts by subscriber, and then by id. `hits` has room for twice `count`, and the result is one of
 * its halves. */
const struct hit *hits_sort(struct hit *hits, size_t count);
