#include "matcher/index/grid.h"

enum {
    SHIFT_MAX = 62
};

struct grid grid_of_width(enum scale scale, double width)
{
    int exponent;
    double fraction = frexp(MIN(MAX(width, 0x1p-900), 0x1p900), &exponent);
    if (scale == SCALE_LOG) {
        return (struct grid){.scale = SCALE_LOG,
                             .shift = (uint8_t)MIN(MAX(exponent, 1), SHIFT_MAX)};
    }
    return (struct grid){.scale = SCALE_LINEAR, .width = ldexp(ceil(8 * fraction), exponent - 3)};
}

struct interval grid_bounds(struct grid grid, int64_t cell)
{
    if (grid.scale == SCALE_LOG) {
        int64_t size = (int64_t)1 << grid.shift;
        int64_t rank_max = key_rank(INFINITY);
        return (struct interval){key_of_rank(MAX(cell * size, -rank_max)),
                                 key_of_rank(MIN(cell * size + (size - 1), rank_max))};
    }
    double number = (double)cell;
    return (struct interval){
        number < -GRID_CELL_MAX ? -INFINITY : number * grid.width,
        number >= GRID_CELL_MAX ? INFINITY : key_beside((number + 1) * grid.width, -1, false)};
}
