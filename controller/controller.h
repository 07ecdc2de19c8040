/* The controller role. Every broker has one, and the one that etcd names is at work. Leaders report
 * to it, and it tells them when to cut their cubes again. It keeps nothing that matters. */
#pragma once

#include "controller/driver.h"
#include "controller/tuning.h"
#include "proto/cluster/cluster.h"

struct controller_settings {
    const struct tuning *tuning; /* Finished, and lasts. NULL for the defaults. */
    struct driver driver;

    /* Without etcd the host stores the executor's record, unless `keep` is NULL. It answers each
     * call later. `record` is what it stored last, borrowed until the node is made. */
    void (*keep)(void *host, struct bytes record);
    struct bytes record;
    void *host;
};

struct controller;

struct controller *controller_new(struct cluster *cluster);
void controller_free(struct controller *controller);
struct core controller_core(struct controller *controller);
