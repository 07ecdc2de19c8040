/* PGBuilder's preceding graph: which events may go out in parallel, where the log fixes their
 * order.
 *
 * An event's direct predecessors are the latest earlier events with which it shares a *lane*: a
 * member of a lockstep set, or a key of a group. So the graph is one queue for each lane, and an
 * event is ready when it heads all of its own.
 *
 *     lane a:  1 - 3 - 4        1 and 2 are ready. 3 waits for both, and 4 for 3.
 *     lane b:  2 - 3
 *
 * It holds only the head cluster: a bounded run of events from the oldest that is not finished.
 * Vertices and edges belong to the caller, who makes them part of something larger. */
#pragma once

#include "proto/base/fifo.h"
#include "proto/base/map.h"

enum {
    GRAPH_VERTICES_MAX = 4096
};

struct vertex {
    struct edge *edges; /* NULL at first. */
    uint64_t number;
    size_t waits; /* The lanes that it does not head. */
};

struct edge {
    struct vertex *vertex;
    uint64_t lane;
    struct edge *sibling;   /* Of the same vertex. */
    struct edge *successor; /* In the same lane. */
};

/* For all the graphs of a node. Past it, each is kept small. */
struct graph_budget {
    size_t bytes;
    size_t bytes_max;
};

struct graph_slot {
    uint64_t position;
    size_t bytes;
    struct vertex *vertex; /* NULL once it is finished. */
};

/* Zero it, and set the budget and the seed of `tails`. */
struct pgbuilder {
    struct graph_budget *budget;
    struct map tails; /* Each lane's last edge. */
    FIFO(struct graph_slot) slots;
    uint64_t first_number;
    size_t bytes;
    uint64_t ready[GRAPH_VERTICES_MAX / 64]; /* A bit for each number. */
};

/* Empties it, and gives each vertex to `drop`. It can be used again. */
void pgbuilder_clear(struct pgbuilder *graph, void (*drop)(struct vertex *vertex));

bool pgbuilder_has_room(const struct pgbuilder *graph);

/* Puts a vertex that is about to be added at the back of a lane. */
void pgbuilder_link(struct pgbuilder *graph, struct vertex *vertex, struct edge *edge,
                    uint64_t lane);

/* Positions must not fall. */
void pgbuilder_add(struct pgbuilder *graph, struct vertex *vertex, uint64_t position, size_t bytes);

/* The oldest vertex that is ready and not held, or NULL. */
struct vertex *pgbuilder_next(const struct pgbuilder *graph);

/* A vertex is held while it is out. */
void pgbuilder_hold(struct pgbuilder *graph, const struct vertex *vertex);
void pgbuilder_put_back(struct pgbuilder *graph, const struct vertex *vertex);

/* Takes out a vertex that is ready, held or not, and so releases its successors. */
void pgbuilder_finish(struct pgbuilder *graph, const struct vertex *vertex);

/* The first vertex that was added at this position, unless that is finished. */
struct vertex *pgbuilder_find(const struct pgbuilder *graph, uint64_t position);

/* The position of the oldest vertex, or UINT64_MAX. */
static inline uint64_t pgbuilder_floor(const struct pgbuilder *graph)
{
    return graph->slots.count == 0 ? UINT64_MAX : FIFO_FIRST(&graph->slots).position;
}
