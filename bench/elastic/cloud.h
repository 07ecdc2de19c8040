/* A driver whose nodes exist in simulated time alone. It answers at once, and never fails. */
#pragma once

#include "bench/elastic/outcome.h"
#include "controller/scaler.h"

struct cloud_node {
    char name[NODE_NAME_BYTES];
    const struct node_type *type;
    uint64_t asked_ms;
    uint64_t ready_ms;
    enum duty duty;
    bool is_reserved;
};

/* Set the first two. */
struct cloud {
    struct outcome *outcome; /* It is told of each node that is paid for. */
    struct moment now;

    ARRAY(struct cloud_node) nodes;
    ARRAY(struct driver_call) unanswered;
    uint32_t started; /* Its owner may clear these two. */
    uint32_t stopped;
};

/* Makes so many nodes that are ready, with the options' reserved ones among them. */
void cloud_populate(struct cloud *cloud, uint32_t count);

/* Ends every rental, and frees the memory. */
void cloud_close(struct cloud *cloud);

/* The driver's `submit`, with the cloud as its host. */
void cloud_submit(void *host, const struct driver_call *call);

/* False if there was no call to answer. */
bool cloud_answer(struct cloud *cloud, struct scaler *scaler);

void cloud_set_duty(struct cloud *cloud, const char *name, enum duty duty);
struct headcount cloud_count(const struct cloud *cloud);

static inline bool cloud_is_up(const struct cloud *cloud, const struct cloud_node *node)
{
    return node->ready_ms <= cloud->now.steady_ms;
}

static inline bool cloud_is_serving(const struct cloud *cloud, const struct cloud_node *node)
{
    return cloud_is_up(cloud, node) && node->duty == DUTY_SERVE;
}
