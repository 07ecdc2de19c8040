/* A cluster on loopback with its own etcd: three brokers, a sequencer and some matchers, each a
 * process. However this process ends, they are stopped and their data removed. */
#pragma once

#include "bench/common/scratch.h"
#include "proto/cubes/cubes.h"

enum {
    FLEET_BROKERS = 3,
    FLEET_OTHERS = FLEET_BROKERS + 1
};

struct fleet {
    struct scratch etcd;
    struct scratch nodes[FLEET_OTHERS + OWNERS_MAX]; /* The first is a broker. */
    size_t node_count;
};

/* Returns once every node serves. After a failure there is nothing to stop. */
MUST_USE enum status fleet_start(struct fleet *fleet, size_t matchers, const char *node_timeout,
                                 bool shows_log, struct error *error);
void fleet_stop(struct fleet *fleet);

/* With SIGKILL. False if no node has that address. */
bool fleet_kill(const struct fleet *fleet, const char *address);
