/* A node's store, kept in etcd 3.4 or later and reached through its JSON gateway, on a libev loop.
 *
 * It talks to one member at a time. Whatever goes wrong, it drops every call, moves to the next
 * member and reads everything again, so there is one way to recover. It never gives up, unless etcd
 * turns out not to hold this node's cluster. */
#pragma once

#include <ev.h>

#include "node/etcd/members.h"
#include "proto/cluster/store.h"

struct etcd_config {
    struct ev_loop *loop;
    const struct etcd_settings *settings; /* It must outlast the client. */

    /* The id that the key "cluster" must hold. With 0 any will do, and one is put if there is none.
     * It is then given to `join` before the first reading, and false stops the client. */
    uint64_t cluster;
    bool (*join)(void *owner, uint64_t cluster);

    /* etcd has lost the cluster, or holds another. The listener has been told nothing of that, and
     * the client has stopped. */
    void (*estranged)(void *owner, const char *how);

    /* For the operator. */
    void (*notify)(void *owner, enum severity severity, const char *text);
    void *owner;
};

struct etcd;

/* STATUS_INVALID if the settings are at fault. */
MUST_USE enum status etcd_new(const struct etcd_config *config, struct etcd **etcd,
                              struct error *error);

/* Waits a moment for the lease to be revoked. It answers no more changes. */
void etcd_free(struct etcd *etcd);

void etcd_start(struct etcd *etcd, struct store_listener listener);

struct store etcd_store(struct etcd *etcd);
