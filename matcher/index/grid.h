/* Divides a dimension into numbered cells. It has no ends, so filters that arrive in order, or
 * drift, find new cells of the same size. */
#pragma once

#include "matcher/index/extract.h"

struct grid {
    /* On the linear scale. It has three significant bits, so that multiples of it are exact. */
    double width;
    uint8_t scale; /* An enum scale. */
    uint8_t shift; /* On the log scale, a cell is 2^shift ranks. With 0 it is one key. */
};

#define GRID_EXACT ((struct grid){.scale = SCALE_LOG})

/* Linear cells stop here, on either side. */
#define GRID_CELL_MAX 0x1p48

static inline bool grid_is_exact(struct grid grid)
{
    return grid.scale == SCALE_LOG && grid.shift == 0;
}

/* It never falls as the key rises. `key` is not absent. */
static inline int64_t grid_cell(struct grid grid, double key)
{
    if (grid.scale == SCALE_LOG) {
        return key_rank(key) >> grid.shift;
    }
    int64_t cell = (int64_t)MAX(MIN(key / grid.width, GRID_CELL_MAX), -GRID_CELL_MAX);
    return cell - ((double)cell * grid.width > key);
}

/* Cells that are at least `width` wide, and not much more, as measured on `scale`. */
struct grid grid_of_width(enum scale scale, double width);

/* Every key of the cell is in this. */
struct interval grid_bounds(struct grid grid, int64_t cell);
