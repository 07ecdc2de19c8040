/* An etcd, as a node's store sees it. Requests and changes each take their time, a request may land
 * long after its sender has given up or died, and a watch may lag or have to read again. */
#pragma once

#include "proto/base/fifo.h"
#include "proto/cluster/charter.h"
#include "proto/cluster/store.h"
#include "tests/sim/stage.h"

/* One node's dealings with it, over all of that node's runs. */
struct etcd_client {
    struct etcd *etcd;
    const uint64_t *stalled_until_ms;
    void (*prepare)(void *owner); /* Comes before anything is told. */
    void *owner;

    uint64_t cut_until_ms;     /* It cannot reach etcd... */
    uint64_t lagging_until_ms; /* ...or only its watch is stuck. */

    struct store_listener listener;
    uint64_t run; /* 0 while the node is down. Its lease has this number. */
    bool is_reachable;
    bool has_read;
    size_t seen; /* Of the etcd's changes. */
    uint64_t renewed_ms;
    FIFO(struct etcd_answer) answers;
    struct alarm alarm;
};

struct etcd {
    struct stage *stage;
    uint64_t delay_ms;
    uint64_t down_until_ms;
    uint64_t doubtful_until_ms; /* Requests time out, and half of them land later. */

    ARRAY(struct etcd_entry) changes; /* By revision, from 1. */
    ARRAY(size_t) live;               /* The latest of each key that is there. */
    ARRAY(struct etcd_request) requests;
    ARRAY(struct etcd_client *) clients;
    uint64_t run_count;
    struct alarm alarm;
};

enum {
    ETCD_LEASE_MS = 5000,
    ETCD_LATE_MS_MAX = 3000 /* How long after its time a request may still land. */
};

struct etcd *etcd_new(struct stage *stage, uint64_t delay_ms);
void etcd_free(struct etcd *etcd);

/* The first four members are set. */
void etcd_add_client(struct etcd_client *client);
struct store etcd_store(struct etcd_client *client);

/* A run of the node begins, or ends. One that leaves cleanly gives up its lease. */
void etcd_connect(struct etcd_client *client, struct store_listener listener);
void etcd_disconnect(struct etcd_client *client, bool is_clean);

/* False if it has none. */
bool etcd_read_charter(const struct etcd *etcd, const char *stream, struct charter *charter);
