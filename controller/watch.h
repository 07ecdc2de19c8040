/* The controller's links to the nodes: their samples go to PDetection, and its orders go back. */
#pragma once

#include "controller/pdetection.h"
#include "controller/scaler.h"
#include "proto/cluster/cluster.h"

/* Set the first three, and leave the rest zeroed. */
struct watch {
    struct cluster *cluster;
    struct links *links;
    struct pdetection *pdetection;

    struct map posts; /* By node. */

    /* As of the last watch_advance, and until the cluster's next step. */
    ARRAY(struct presence) presences;
    uint32_t serving[LAYER_COUNT];
};

/* Follows the cluster's nodes as they come and go. */
void watch_advance(struct watch *watch);

/* It is dropped if the node has no link. */
void watch_send(const struct watch *watch, uint64_t node, const Wire__Message *order);

void watch_release(struct watch *watch);
