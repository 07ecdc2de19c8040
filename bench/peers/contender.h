/* The systems that are compared. To add one, declare it here and enter it in rows.c. */
#pragma once

#include "bench/peers/machine.h"
#include "bench/peers/site.h"

struct contender {
    const char *name;
    const struct program *program; /* NULL for our own. */
    const char *setup;
    const char *acknowledgement; /* What one means. */
    bool is_java;                /* So it is slow until it has worked for a while. */

    /* The site is to be stopped whatever the result. */
    enum status (*start)(struct site *site, struct error *error);
    /* As load_run, on a new stream or topic. NULL if this build leaves the contender out. */
    enum status (*run)(struct site *site, const struct plan *plan, const struct oracle *oracle,
                       struct result *result, struct error *error);
    /* Leaves one more stream, which holds one event. */
    enum status (*add_stream)(struct site *site, struct error *error);
    const struct protocol *protocol;
};

extern const struct contender seula_contender, curve_contender, nats_contender, jetstream_contender,
    mosquitto_contender, redis_contender, redis_streams_contender, activemq_contender,
    activemq_or_contender, nats_libnats_contender, jetstream_libnats_contender;

extern const struct program etcd_program;
