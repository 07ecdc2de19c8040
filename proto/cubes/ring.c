#include "proto/cubes/ring.h"

#include <stdlib.h>

#include "proto/base/hash.h"
#include "proto/base/must.h"

/* A node's share then strays from the mean by about 6%. */
enum {
    POINTS_PER_NODE = 256
};

struct point {
    uint64_t hash;
    uint32_t seat;
};

struct ring {
    size_t count;
    struct point points[];
};

static uint64_t hash_number(uint64_t number, uint64_t seed)
{
    uint8_t encoded[sizeof number];
    store_u64(encoded, number);
    return hash_bytes(bytes_of(encoded, sizeof encoded), seed);
}

static int compare_points(const void *left, const void *right)
{
    uint64_t one = ((const struct point *)left)->hash;
    uint64_t other = ((const struct point *)right)->hash;
    return (one > other) - (one < other);
}

struct ring *ring_new(const uint64_t *nodes, size_t count)
{
    size_t point_count = count == 1 ? 1 : count * POINTS_PER_NODE;
    struct ring *ring = must_allocate(sizeof *ring + point_count * sizeof(struct point));
    ring->count = point_count;
    for (uint32_t i = 0; i < point_count; i++) {
        uint32_t seat = i / POINTS_PER_NODE;
        ring->points[i] = (struct point){hash_number(nodes[seat], 1 + i % POINTS_PER_NODE), seat};
    }
    qsort(ring->points, point_count, sizeof(struct point), compare_points);
    return ring;
}

void ring_free(struct ring *ring)
{
    free(ring);
}

uint32_t ring_find(const struct ring *ring, uint64_t unit)
{
    uint64_t hash = hash_number(unit, 0);
    size_t low = 0;
    for (size_t high = ring->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ring->points[middle].hash < hash) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return ring->points[low == ring->count ? 0 : low].seat;
}
