/* One run: a server or a cluster, its clients, and the network between them. */
#pragma once

#include "proto/base/interner.h"
#include "tests/sim/cloud.h"
#include "tests/sim/reader.h"
#include "tests/sim/writer.h"

struct world {
    struct stage stage;
    struct settings settings; /* They may change until it begins. */
    struct network network;
    struct node *nodes[SIM_NODES_MAX];
    size_t node_count; /* 0 until it begins. */
    const char *seeds[SIM_NODES_MAX];
    struct process *clerk; /* The latest. */
    struct etcd *etcd;     /* NULL unless it is a cluster. */
    struct cloud *cloud;   /* NULL without a driver. */

    struct interner labels;
    ARRAY(struct process *) processes; /* By label. */
    uint64_t healed_ms;                /* No fault lasts beyond this. */
    bool is_finished;
};

/* What happens is added to `tally`. */
struct world *world_new(uint64_t seed, struct tally *tally);
void world_free(struct world *world);

/* Starts the server and makes the stream, unless that has been done. */
void world_begin(struct world *world);

/* A new process is made at a berth, whose label must be new, and is then added. */
struct berth world_berth(struct world *world, const char *label);
struct process *world_add(struct world *world, struct process *process);

/* Makes a request, with a clerk. */
struct process *world_ask(struct world *world, const char *command, const char *name,
                          Wire__Settings *settings);

/* Asks for a layer to have so many nodes. UINT64_MAX is auto. */
struct process *world_pin(struct world *world, enum layer layer, uint64_t nodes);

/* The run fails unless the cloud comes to have so many of the layer's nodes in time. */
void world_await_rented(struct world *world, enum layer layer, size_t count, uint64_t patience_ms);

/* NULL if there is none. "clerk" is the latest of those. */
struct process *world_find(const struct world *world, const char *label);

void world_wait(struct world *world, uint64_t duration_ms);

/* Waits until the process's call has returned, or it has ended. The run fails if it never does. */
void world_await(struct world *world, const struct process *process);

/* Lets the faults heal and everybody catch up, reads what the stream holds, and has the checker
 * judge the history. Does nothing a second time. */
void world_finish(struct world *world);
