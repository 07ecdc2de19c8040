#include "matcher/index/shelf.h"

static void resize(struct shelf *shelf, struct heap *heap, size_t wanted)
{
    shelf->capacity = wanted + wanted / 2;
    shelf->items = heap_resize(heap, shelf->items, shelf->end * sizeof(void *),
                               shelf->capacity * sizeof(void *));
}

void shelf_set(struct shelf *shelf, struct heap *heap, size_t number, void *item)
{
    if (number >= shelf->capacity) {
        resize(shelf, heap, number + 1);
    }
    while (shelf->end <= number) {
        shelf->items[shelf->end++] = NULL;
    }
    shelf->items[number] = item;
    while (shelf->end > 0 && shelf->items[shelf->end - 1] == NULL) {
        shelf->end--;
    }
    if (shelf->end == 0) {
        heap_free(heap, shelf->items);
        *shelf = (struct shelf){0};
    } else if (shelf->end <= shelf->capacity / 4) {
        resize(shelf, heap, shelf->end);
    }
}
