/* Which cluster a node belongs to, as its data folder and etcd must agree. */
#pragma once

#include "node/disk/identity.h"
#include "node/etcd/etcd.h"
#include "node/settings.h"

struct membership {
    struct ev_loop *loop;
    const struct settings *settings;
    struct folder *folder; /* NULL for a node that is no broker. */

    struct identity identity;
    struct etcd *etcd;    /* NULL for a node that is alone. */
    struct error failure; /* Once it is set, the node must stop at once. */
};

/* The first three fields must be set. It gives the disk an id, and makes etcd's client. */
MUST_USE enum status membership_open(struct membership *membership, struct error *error);
void membership_close(struct membership *membership);
