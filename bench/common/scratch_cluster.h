/* What it takes to make a cluster of scratch servers. */
#pragma once

#include "bench/common/scratch.h"

struct url {
    char text[48];
};

/* An etcd of one member, on loopback. */
MUST_USE enum status scratch_start_etcd(struct scratch *etcd, struct url *clients,
                                        struct error *error);

/* Any broker may come to lead a stream, so this waits until each has heard from all the nodes. */
MUST_USE enum status scratch_await_nodes(const struct scratch *brokers, size_t broker_count,
                                         size_t node_count, struct error *error);
