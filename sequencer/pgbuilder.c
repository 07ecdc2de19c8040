#include "sequencer/pgbuilder.h"

#include "proto/base/bytes.h"
#include "proto/base/must.h"

#define GRAPH_BYTES_MAX (16 * MIB)
#define SMALL_GRAPH_BYTES (256 * KIB)

static void drop_first_slot(struct pgbuilder *graph)
{
    graph->bytes -= FIFO_FIRST(&graph->slots).bytes;
    graph->budget->bytes -= FIFO_FIRST(&graph->slots).bytes;
    graph->first_number++;
    FIFO_DROP(&graph->slots);
}

void pgbuilder_clear(struct pgbuilder *graph, void (*drop)(struct vertex *vertex))
{
    for (; graph->slots.count > 0; drop_first_slot(graph)) {
        if (FIFO_FIRST(&graph->slots).vertex != NULL) {
            drop(FIFO_FIRST(&graph->slots).vertex);
        }
    }
    uint64_t seed = graph->tails.seed;
    FIFO_RELEASE(&graph->slots);
    map_release(&graph->tails);
    *graph = (struct pgbuilder){.budget = graph->budget, .tails = {.seed = seed}};
}

bool pgbuilder_has_room(const struct pgbuilder *graph)
{
    bool node_is_full = graph->budget->bytes >= graph->budget->bytes_max;
    return graph->slots.count < GRAPH_VERTICES_MAX &&
           graph->bytes < (node_is_full ? SMALL_GRAPH_BYTES : GRAPH_BYTES_MAX);
}

void pgbuilder_link(struct pgbuilder *graph, struct vertex *vertex, struct edge *edge,
                    uint64_t lane)
{
    *edge = (struct edge){.vertex = vertex, .lane = lane, .sibling = vertex->edges};
    vertex->edges = edge;
    struct edge *tail = map_get(&graph->tails, lane);
    if (tail != NULL) {
        tail->successor = edge;
        vertex->waits++;
        map_remove(&graph->tails, lane);
    }
    MUST(map_put(&graph->tails, lane, edge));
}

void pgbuilder_add(struct pgbuilder *graph, struct vertex *vertex, uint64_t position, size_t bytes)
{
    MUST(graph->slots.count < GRAPH_VERTICES_MAX);
    vertex->number = graph->first_number + graph->slots.count;
    MUST(FIFO_PUSH(&graph->slots, (struct graph_slot){position, bytes, vertex}));
    graph->bytes += bytes;
    graph->budget->bytes += bytes;
    if (vertex->waits == 0) {
        pgbuilder_put_back(graph, vertex);
    }
}

static size_t word_of(uint64_t number)
{
    return number % GRAPH_VERTICES_MAX / 64;
}

struct vertex *pgbuilder_next(const struct pgbuilder *graph)
{
    uint64_t end = graph->first_number + graph->slots.count;
    for (uint64_t number = graph->first_number; number < end; number += 64 - number % 64) {
        uint64_t bits = graph->ready[word_of(number)] >> number % 64;
        if (bits != 0) {
            number += (uint64_t)__builtin_ctzll(bits);
            return FIFO_AT(&graph->slots, number - graph->first_number).vertex;
        }
    }
    return NULL;
}

void pgbuilder_hold(struct pgbuilder *graph, const struct vertex *vertex)
{
    graph->ready[word_of(vertex->number)] &= ~(UINT64_C(1) << vertex->number % 64);
}

void pgbuilder_put_back(struct pgbuilder *graph, const struct vertex *vertex)
{
    graph->ready[word_of(vertex->number)] |= UINT64_C(1) << vertex->number % 64;
}

void pgbuilder_finish(struct pgbuilder *graph, const struct vertex *vertex)
{
    MUST(vertex->waits == 0);
    pgbuilder_hold(graph, vertex);
    for (const struct edge *edge = vertex->edges; edge != NULL; edge = edge->sibling) {
        if (edge->successor == NULL) {
            map_remove(&graph->tails, edge->lane);
        } else if (--edge->successor->vertex->waits == 0) {
            pgbuilder_put_back(graph, edge->successor->vertex);
        }
    }
    FIFO_AT(&graph->slots, vertex->number - graph->first_number).vertex = NULL;
    while (graph->slots.count > 0 && FIFO_FIRST(&graph->slots).vertex == NULL) {
        drop_first_slot(graph);
    }
}

struct vertex *pgbuilder_find(const struct pgbuilder *graph, uint64_t position)
{
    size_t low = 0;
    size_t high = graph->slots.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (FIFO_AT(&graph->slots, middle).position < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool is_there = low < graph->slots.count && FIFO_AT(&graph->slots, low).position == position;
    return is_there ? FIFO_AT(&graph->slots, low).vertex : NULL;
}
