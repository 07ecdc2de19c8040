#include "matcher/index/directory.h"

enum {
    RECORDS_MIN = 32,
    FINE_CELLS_MIN = 128,
    FINE_GROWTH_MIN = 4,
    FINE_RECORDS_PER_CELL = 8,
};

static size_t branches_bytes(size_t count)
{
    return sizeof(struct branches) + count * sizeof(struct directory);
}

void branches_add(struct branches **branches, struct heap *heap, struct cut cut, uint64_t seed)
{
    size_t count = *branches == NULL ? 0 : (*branches)->count;
    *branches = heap_resize(heap, *branches, count == 0 ? 0 : branches_bytes(count),
                            branches_bytes(count + 1));
    (*branches)->count = count + 1;
    (*branches)->directories[count] = (struct directory){cut, .cells.seed = seed};
}

void branches_remove(struct branches **branches, struct heap *heap, size_t place)
{
    struct directory *removed = &(*branches)->directories[place];
    memmove(removed, removed + 1, (--(*branches)->count - place) * sizeof *removed);
    if ((*branches)->count == 0) {
        heap_free(heap, *branches);
        *branches = NULL;
    }
}

bool directory_is_spent(const struct directory *directory)
{
    return directory->record_count <= MIN(RECORDS_MIN, directory->first_record_count / 4);
}

bool directory_is_too_fine(const struct directory *directory)
{
    size_t cells = directory->cells.count;
    return directory->cut.kind != CUT_DIMENSIONS && !grid_is_exact(directory->cut.grid) &&
           cells >= FINE_CELLS_MIN && cells / FINE_GROWTH_MIN >= directory->first_cell_count &&
           directory->record_count < FINE_RECORDS_PER_CELL * cells;
}
