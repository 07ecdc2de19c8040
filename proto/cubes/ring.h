/* Places units on sequencers by consistent hashing, so that adding one to n moves about 1/(n+1) of
 * the units, and all of those to the new one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    SEATS_MAX = 64
};

struct ring;

/* `nodes` are 1 to SEATS_MAX distinct ids, in any order. */
struct ring *ring_new(const uint64_t *nodes, size_t count);
void ring_free(struct ring *ring);

/* The place in `nodes` of the one that has this unit. */
uint32_t ring_find(const struct ring *ring, uint64_t unit);
