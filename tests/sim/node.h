/* A server: the real roles, hosted as seulad hosts them, on the simulated network and disk. */
#pragma once

#include "node/core/switchboard.h"
#include "tests/sim/drive.h"
#include "tests/sim/etcd.h"
#include "tests/sim/network.h"
#include "tests/sim/settings.h"

enum {
    NODE_DRAIN_MS = 3000,
    NODE_TRAP_MS = 3000 /* How long a trap stays set. */
};

struct node {
    struct stage *stage;
    struct network *network;
    struct switchboard_config config;
    struct endpoint endpoint;
    struct drive drive;
    struct etcd_client etcd;

    struct cloud *cloud; /* NULL unless it has a driver. */

    struct switchboard *board; /* NULL while it is down. */
    uint64_t run;
    uint64_t stepped_ms;
    uint64_t busy_steps;    /* In a row, with nothing coming in. */
    uint64_t drained_by_ms; /* 0 unless it is stopping. */
    uint64_t down_until_ms;
    uint64_t window_ms; /* When another node last sent it a window... */
    uint64_t part_ms;   /* ...or a part. */

    uint64_t trap_inputs; /* Unless 0, it crashes after so many more, if they come in time. */
    uint64_t trap_until_ms;
    uint64_t trap_down_ms;

    struct alarm turn;
    struct alarm start;
};

/* It has an empty disk, and starts when its `start` rings. `etcd` is NULL for one that is alone. */
struct node *node_new(struct network *network, struct etcd *etcd, const struct settings *settings,
                      size_t place, unsigned roles);
void node_free(struct node *node);

/* Each ends the process, if it is running, and starts another no sooner than in `down_ms`. */
void node_kill(struct node *node, uint64_t down_ms);
void node_cut_power(struct node *node, uint64_t down_ms);
void node_stop(struct node *node, uint64_t down_ms);

/* It never starts again. */
void node_power_off(struct node *node);

/* Comes before its roles are told anything. */
void node_prepare_for_input(void *node);

/* Kills it, and gives it a new and empty disk. */
void node_wipe(struct node *node, uint64_t down_ms);
