#include "bench/elastic/cloud.h"

#include <math.h>

#include "controller/node_types.h"
#include "proto/base/must.h"

static const struct tuning *tuning_of(const struct cloud *cloud)
{
    return &cloud->outcome->contender->tuning;
}

static struct cloud_node *find(const struct cloud *cloud, const char *name)
{
    for (size_t i = 0; i < cloud->nodes.count; i++) {
        if (strcmp(cloud->nodes.items[i].name, name) == 0) {
            return &cloud->nodes.items[i];
        }
    }
    return NULL;
}

void cloud_populate(struct cloud *cloud, uint32_t count)
{
    uint32_t reserved = cloud->outcome->options->reserved;
    for (uint32_t i = 0; i < count; i++) {
        struct cloud_node node = {.type = tuning_of(cloud)->types,
                                  .asked_ms = cloud->now.steady_ms,
                                  .is_reserved = i < reserved};
        if (!node.is_reserved) {
            snprintf(node.name, sizeof node.name, "%.*s-matcher-%u", NODE_PREFIX_BYTES_MAX,
                     tuning_of(cloud)->node_prefix, i - reserved);
        }
        MUST(ARRAY_PUSH(&cloud->nodes, node));
    }
}

static void bill(const struct cloud *cloud, const struct cloud_node *node)
{
    if (!node->is_reserved) {
        outcome_add_rental(cloud->outcome, node->type,
                           (double)(cloud->now.steady_ms - node->asked_ms) / 1000);
    }
}

void cloud_close(struct cloud *cloud)
{
    for (size_t i = 0; i < cloud->nodes.count; i++) {
        bill(cloud, &cloud->nodes.items[i]);
    }
    ARRAY_RELEASE(&cloud->nodes);
    ARRAY_RELEASE(&cloud->unanswered);
}

static void start(struct cloud *cloud, const struct driver_call *call)
{
    const struct options *options = cloud->outcome->options;
    const struct tuning *tuning = tuning_of(cloud);
    size_t type = node_types_find(tuning->types, tuning->type_count, call->type);
    MUST(type < tuning->type_count);
    struct cloud_node node = {.type = &tuning->types[type], .asked_ms = cloud->now.steady_ms};
    double startup_s = options->startups_text[0] == '\0'
                           ? node.type->startup_s
                           : options->startups_s[cloud->now.unix_ms / 3600000 % HOURS_A_DAY];
    node.ready_ms = node.asked_ms + (uint64_t)llround(1000 * startup_s);
    memcpy(node.name, call->name, sizeof node.name);
    MUST(ARRAY_PUSH(&cloud->nodes, node));
    cloud->started++;
}

static void stop(struct cloud *cloud, struct cloud_node *node)
{
    bill(cloud, node);
    *node = cloud->nodes.items[--cloud->nodes.count];
    cloud->stopped++;
}

void cloud_submit(void *host, const struct driver_call *call)
{
    struct cloud *cloud = host;
    struct cloud_node *node = find(cloud, call->name);
    if (call->verb == DRIVER_START && node == NULL) {
        MUST(call->layer == LAYER_MATCHERS);
        start(cloud, call);
    } else if (call->verb == DRIVER_STOP && node != NULL) {
        stop(cloud, node);
    }
    MUST(ARRAY_PUSH(&cloud->unanswered, *call));
}

bool cloud_answer(struct cloud *cloud, struct scaler *scaler)
{
    bool has_calls = cloud->unanswered.count > 0;
    for (size_t i = 0; i < cloud->unanswered.count; i++) {
        struct driver_answer answer = {.call = cloud->unanswered.items[i]};
        ARRAY(struct listed_node) list = {0};
        bool lists = answer.call.verb == DRIVER_LIST && answer.call.layer == LAYER_MATCHERS;
        for (size_t k = 0; lists && k < cloud->nodes.count; k++) {
            if (!cloud->nodes.items[k].is_reserved) {
                MUST(ARRAY_PUSH(&list, (struct listed_node){0}));
                memcpy(list.items[list.count - 1].name, cloud->nodes.items[k].name,
                       NODE_NAME_BYTES);
            }
        }
        answer.nodes = list.items;
        answer.node_count = list.count;
        scaler_take_answer(scaler, &answer);
        ARRAY_RELEASE(&list);
    }
    cloud->unanswered.count = 0;
    return has_calls;
}

void cloud_set_duty(struct cloud *cloud, const char *name, enum duty duty)
{
    struct cloud_node *node = find(cloud, name);
    if (node != NULL) {
        node->duty = duty;
    }
}

struct headcount cloud_count(const struct cloud *cloud)
{
    struct headcount count = {.running = (uint32_t)cloud->nodes.count};
    for (size_t i = 0; i < cloud->nodes.count; i++) {
        const struct cloud_node *node = &cloud->nodes.items[i];
        bool is_serving = cloud_is_serving(cloud, node);
        count.serving += is_serving;
        count.starting += !cloud_is_up(cloud, node);
        count.serving_speed += is_serving ? node->type->speed : 0;
        count.running_speed += node->type->speed;
    }
    return count;
}
