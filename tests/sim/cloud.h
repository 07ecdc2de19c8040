/* A cloud, as a script driver sees it. Calls take their time, and go on although their caller has
 * died. Its nodes are real ones, which join through etcd or else join the one server. */
#pragma once

#include "tests/sim/node.h"

struct cloud {
    struct network *network;
    struct etcd *etcd; /* May be NULL. */
    const struct settings *settings;
    struct tuning tuning;
    uint64_t duds_until_ms; /* What is started before then never boots. */

    ARRAY(struct machine *) machines; /* All that there have been. */
    FIFO(struct cloud_errand) errands;
    struct buffer record; /* In the data folder of a server that is alone. */
    struct alarm alarm;
};

struct cloud *cloud_new(struct network *network, struct etcd *etcd,
                        const struct settings *settings);
void cloud_free(struct cloud *cloud);

/* Gives the driver to a broker that has not started yet. */
void cloud_equip(struct cloud *cloud, struct node *node);

/* Those that have been started and not stopped, whether or not they work. */
size_t cloud_count(const struct cloud *cloud, enum layer layer);

/* Powers one of them off for good, if any is on. It stays listed. */
void cloud_evict(struct cloud *cloud);
