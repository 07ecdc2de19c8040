/* The controller role. Every node has one, which sends its samples. That of the broker which etcd
 * names, or of a node that is alone, also runs the scaling loop. */
#pragma once

#include "controller/driver.h"
#include "controller/tuning.h"
#include "proto/cluster/cluster.h"
#include "proto/cluster/sample.h"
#include "proto/metrics/exposition.h"

struct controller_settings {
    const struct tuning *tuning; /* Finished, and lasts. NULL for the defaults. */
    struct driver driver;

    /* Without etcd the host stores the executor's record, unless `keep` is NULL. It answers each
     * call later. `record` is what it stored last, borrowed until the node is made. */
    void (*keep)(void *host, struct bytes record);
    struct bytes record;
    void *host;
};

struct controller_config {
    struct cluster *cluster;
    struct controller_settings settings;

    /* The node's other roles. */
    void (*read_sample)(void *host, struct sample *sample);
    void (*obey)(void *host, const Wire__Message *order);
    void *host;
};

struct controller;

struct controller *controller_new(const struct controller_config *config);
void controller_free(struct controller *controller);
struct core controller_core(struct controller *controller);

struct driver_listener controller_driver_listener(struct controller *controller);
void controller_kept(struct controller *controller, bool is_stored);

/* Adds its metrics to a scrape. */
void controller_expose(const struct controller *controller, struct exposition *out);

/* Takes an operator's request, with its link, which is one of the broker's. */
MUST_USE enum status controller_ask(struct controller *controller, struct link *link,
                                    const Wire__Request *request, struct error *error);
