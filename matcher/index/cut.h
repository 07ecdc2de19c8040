/* A rule that sorts records into numbered cells, so that an event need visit only some. Whether it
 * takes a record, and into which cells, never changes, so a removal retraces the insertion. */
#pragma once

#include "matcher/index/grid.h"
#include "matcher/index/region.h"

enum cut_kind {
    /* A narrow test is copied to each cell that it touches. An event visits its own cell. */
    CUT_NARROW,
    /* `x > 5` goes to the cell of 5. An event visits its own cell and all below. */
    CUT_FLOORS,
    /* `x < 5` likewise. An event visits its own cell and all above. */
    CUT_CEILINGS,
    /* A cell for each dimension. A record goes to that of the rarest that it needs a key on, and an
     * event visits those that it has keys on. */
    CUT_DIMENSIONS,
};

struct cut {
    enum cut_kind kind;
    uint32_t dimension;
    struct grid grid;
};

/* The cells that a record goes to, for placement_next. */
struct placement {
    const struct cut *cut;
    struct clip clip;
    uint32_t interval; /* The next to be looked at. */
    int64_t cell;      /* The run of cells in hand is from this one up to `end`. */
    int64_t end;
};

/* About how many cells the clip, which is on the cut's dimension, goes to. 0 if it is not taken. */
size_t cut_copies(const struct cut *cut, const struct clip *clip);

/* About how many copies of the record the cuts above the region have made. */
size_t cut_copies_above(const struct region *region, const struct record *record);

/* False if the cut does not take the record, or if that would make too many copies of it. */
bool cut_place(const struct cut *cut, const struct region *region, const struct record *record,
               struct placement *placement);

/* Gives each cell once. */
bool placement_next(struct placement *placement, int64_t *cell);

struct region cut_region(const struct cut *cut, const struct region *outer, int64_t cell);
