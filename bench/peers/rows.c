#include "bench/peers/rows.h"

#ifndef SEULA_LIBNATS
const struct contender nats_libnats_contender = {.name = "nats-libnats"};
const struct contender jetstream_libnats_contender = {.name = "jetstream-libnats"};
#endif

#define NATS &nats_contender, &nats_libnats_contender
#define JETSTREAM &jetstream_contender, &jetstream_libnats_contender
#define TOPICS &seula_contender, NATS, &mosquitto_contender, &redis_contender
#define STREAMS &seula_contender, JETSTREAM, &redis_streams_contender
#define SELECTORS &seula_contender, &activemq_contender, &activemq_or_contender

const struct contender *const contenders[] = {&seula_contender,
                                              &curve_contender,
                                              NATS,
                                              JETSTREAM,
                                              &mosquitto_contender,
                                              &redis_contender,
                                              &redis_streams_contender,
                                              &activemq_contender,
                                              &activemq_or_contender,
                                              NULL};

/* clang-format off */
const struct row rows[] = {
    {"one-to-one", "No filter, in memory, 1 subscriber", {TOPICS}, AIM_RATE, .subscribers = 1},
    {"one-to-ten", "No filter, in memory, 10 subscribers", {TOPICS}, AIM_RATE, .subscribers = 10},
    {"stored", "Stored and acknowledged, 1 replica", {STREAMS},
     AIM_RATE, .replicas = 1, .subscribers = 1},
    {"replicated", "Stored and acknowledged, 3 replicas", {STREAMS},
     AIM_RATE, .replicas = 3, .subscribers = 1},
    {"ticker", "Symbols and prices, in memory, 10 subscribers", {TOPICS},
     AIM_RATE, .subscribers = 10, .workload = "ticker", .filters = 100000},
    {"ranges", "Ranges on 4 of 8 attributes, in memory, 10 subscribers", {SELECTORS},
     AIM_RATE, .subscribers = 10, .workload = "ranges", .filters = 10000},
    {"latency", "10,000 events a second, in memory", {TOPICS, &curve_contender},
     AIM_LATENCY, .subscribers = 1, .rate = 10000},
    {"latency-stored", "10,000 events a second, stored, 1 replica", {STREAMS},
     AIM_LATENCY, .replicas = 1, .subscribers = 1, .rate = 10000},
    {"idle", "No client, one stored event in each stream",
     {&seula_contender, &jetstream_contender, &redis_streams_contender},
     AIM_REST, .replicas = 1, .streams = 1000},
    {"curve", "As one-to-one, with and without encryption", {&seula_contender, &curve_contender},
     AIM_RATE, .subscribers = 1},
    {0},
};
/* clang-format on */
