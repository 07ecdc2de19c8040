/* The best cut of one cube on one axis, and what it is worth. */
#pragma once

#include "proto/cubes/survey.h"
#include "proto/cubes/tree.h"

/* A cube's part of the survey. */
struct piece {
    uint32_t cube;
    uint32_t first; /* Its events are these places in each column's order. */
    uint32_t count;
    uint32_t old_cut; /* What the previous map did here, or CUT_NONE. */
    uint64_t filters[HPARTITION_FILTERS_MAX / 64]; /* A bit for each that it needs. */
};

struct proposal {
    uint32_t axis;
    uint64_t key;
    uint32_t middle;
    /* About the share of the cube's filters that an event is spared. Sharing the cube has 0. */
    double worth;
    struct piece sides[2];
};

/* `cubes` is the map so far. `old` is the previous map's cut here if that was on this axis, or
 * NULL. The sides lack their `cube` and `old_cut`. */
struct proposal proposal_make(const struct survey *survey, const struct cubes *cubes,
                              const struct piece *piece, uint32_t axis, const struct cube_cut *old);
