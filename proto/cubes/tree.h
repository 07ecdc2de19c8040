/* The inside of a map, for this folder alone.
 *
 * The owners lie along a line, each OWNER_WIDTH long, and every cube has a stretch of it. A cut
 * divides a cube's box and its stretch together. Owners share a cube as they share its stretch.
 *
 *     owners  |     0     |     1     |     2     |
 *     cubes   | x < 5 |       x = 5       | x > 5 |
 *
 * A map is the list of its cuts. Cut i leaves its cube the low side, and makes cube i + 1. */
#pragma once

#include "proto/cubes/cubes.h"
#include "proto/cubes/reach.h"

enum {
    OWNER_WIDTH = 4096,
    CUBES_MAX = 8 * OWNERS_MAX,
    CUT_NONE = CUBES_MAX
};

struct cube_cut {
    uint64_t key;    /* The least on the high side. */
    uint32_t middle; /* Where the high side's stretch starts. */
    uint32_t axis;
    uint32_t cube;
    uint32_t next[2]; /* The first cut of the low side and of the high, or CUT_NONE. */
};

struct cube {
    uint32_t start; /* Its stretch is [start, end). */
    uint32_t end;
    uint32_t last_cut; /* Or CUT_NONE. */
    struct box box;
};

struct cubes {
    uint32_t owner_count;
    struct axes axes;
    ARRAY(struct cube_cut) cuts;
    ARRAY(struct cube) cubes;
};

/* False if there is no room, or a side would have no keys or no stretch. The map is then fit only
 * to be freed. */
MUST_USE bool cubes_cut(struct cubes *cubes, uint32_t cube, struct axis axis, uint64_t key,
                        uint32_t middle);

static inline uint32_t cubes_first_cut(const struct cubes *cubes)
{
    return cubes->cuts.count > 0 ? 0 : CUT_NONE;
}
