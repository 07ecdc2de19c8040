#include "tests/sim/cloud.h"

#include <inttypes.h>

enum {
    CALL_MS_MAX = 400,
    BOOT_MS_MAX = 3000,
    MACHINES_EACH_MAX = 4,
    FIRST_PLACE = 10000 /* So that no wiped disk comes to have the id of one of theirs. */
};

struct machine {
    struct driver_call call;
    struct node *node;
    bool is_stopped;
};

struct cloud_errand {
    struct node *caller;
    uint64_t run;
    bool is_keeping; /* It is not a call, but the storing of `record`. */
    struct slice record;
    struct driver_call call;
    uint64_t due_ms;
};

static void queue(struct node *caller, struct cloud_errand errand)
{
    struct cloud *cloud = caller->cloud;
    errand.caller = caller;
    errand.run = caller->run;
    errand.due_ms = caller->stage->now_ms + stage_up_to(caller->stage, CALL_MS_MAX);
    MUST(FIFO_PUSH(&cloud->errands, errand));
    stage_set(caller->stage, &cloud->alarm, errand.due_ms);
}

static void submit(void *host, const struct driver_call *call)
{
    queue(host, (struct cloud_errand){.call = *call});
}

static void keep(void *host, struct bytes record)
{
    struct cloud_errand errand = {.is_keeping = true};
    MUST(slice_copy(&errand.record, record));
    queue(host, errand);
}

static struct machine *find_machine(const struct cloud *cloud, const char *name)
{
    for (size_t i = 0; i < cloud->machines.count; i++) {
        struct machine *machine = cloud->machines.items[i];
        if (!machine->is_stopped && strcmp(machine->call.name, name) == 0) {
            return machine;
        }
    }
    return NULL;
}

static void start_machine(struct cloud *cloud, const struct driver_call *call)
{
    struct stage *stage = cloud->network->stage;
    struct machine *machine = must_allocate(sizeof *machine);
    *machine = (struct machine){.call = *call,
                                .node = node_new(cloud->network, cloud->etcd, cloud->settings,
                                                 FIRST_PLACE + cloud->machines.count,
                                                 ROLE_BIT(layer_role(call->layer)))};
    MUST(ARRAY_PUSH(&cloud->machines, machine));
    struct cluster_config *config = &machine->node->config.cluster;
    config->name = machine->call.name;
    config->parent = cloud->etcd == NULL ? cloud->network->servers.items[0]->name : NULL;
    stage_count(stage, HAPPENED_NODE_RENTED);
    if (stage->now_ms >= cloud->duds_until_ms) {
        uint64_t boot_ms = stage_up_to(stage, BOOT_MS_MAX);
        stage_note(stage, "-", "fault stall %" PRIu64, boot_ms);
        stage_set(stage, &machine->node->start, stage->now_ms + boot_ms);
    }
}

static void power_off(struct machine *machine)
{
    stage_note(machine->node->stage, "-", "fault link 0");
    node_power_off(machine->node);
}

static void carry_out(struct cloud *cloud, const struct driver_call *call, struct node *listener)
{
    struct machine *machine = find_machine(cloud, call->name);
    if (call->verb == DRIVER_START && machine == NULL) {
        start_machine(cloud, call);
    } else if (call->verb == DRIVER_STOP && machine != NULL) {
        machine->is_stopped = true;
        stage_count(machine->node->stage, HAPPENED_NODE_RELEASED);
        power_off(machine);
    }
    ARRAY(struct listed_node) listed = {0};
    for (size_t i = 0; i < cloud->machines.count && call->verb == DRIVER_LIST; i++) {
        machine = cloud->machines.items[i];
        if (!machine->is_stopped && machine->call.layer == call->layer) {
            MUST(ARRAY_PUSH(&listed, (struct listed_node){0}));
            memcpy(listed.items[listed.count - 1].name, machine->call.name, NODE_NAME_BYTES);
        }
    }
    if (listener != NULL) {
        struct driver_listener scaler = switchboard_driver_listener(listener->board);
        scaler.answer(scaler.owner,
                      &(struct driver_answer){*call, NULL, listed.items, listed.count});
    }
    ARRAY_RELEASE(&listed);
}

static void ring(void *owner)
{
    struct cloud *cloud = owner;
    struct stage *stage = cloud->network->stage;
    while (cloud->errands.count > 0) {
        struct cloud_errand errand = FIFO_FIRST(&cloud->errands);
        struct node *caller = errand.caller;
        bool is_heard = caller->board != NULL && caller->run == errand.run;
        uint64_t due_ms = MAX(errand.due_ms, is_heard ? caller->endpoint.stalled_until_ms : 0);
        if (due_ms > stage->now_ms) {
            stage_set(stage, &cloud->alarm, due_ms);
            return;
        }
        FIFO_DROP(&cloud->errands);
        if (is_heard) {
            node_prepare_for_input(caller);
        }
        if (!errand.is_keeping) {
            carry_out(cloud, &errand.call, is_heard ? caller : NULL);
        } else if (is_heard) {
            buffer_clear(&cloud->record);
            buffer_append(&cloud->record, errand.record.bytes);
            caller->config.scaling.record = buffer_bytes(&cloud->record);
            switchboard_kept(caller->board, true);
        }
        slice_release(&errand.record);
    }
}

struct cloud *cloud_new(struct network *network, struct etcd *etcd, const struct settings *settings)
{
    static const char *const choices[][2] = {{"startup", "2s"}, {"startup-timeout", "10s"}};
    struct cloud *cloud = must_allocate(sizeof *cloud);
    cloud->network = network;
    cloud->etcd = etcd;
    cloud->settings = settings;
    cloud->alarm = (struct alarm){.ring = ring, .owner = cloud};
    parameters_reset(tuning_parameters, &cloud->tuning);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        MUST(parameter_set(parameter_find(tuning_parameters, choices[i][0]), choices[i][1],
                           &cloud->tuning, NULL) == STATUS_OK);
    }
    MUST(parameter_set(parameter_find(tuning_parameters, "quarantined"),
                       settings->is_quarantine_idle ? "idle" : "serve", &cloud->tuning,
                       NULL) == STATUS_OK);
    MUST(tuning_finish(&cloud->tuning, (uint32_t)settings->node_count + MACHINES_EACH_MAX, NULL) ==
         STATUS_OK);
    return cloud;
}

void cloud_free(struct cloud *cloud)
{
    if (cloud == NULL) {
        return;
    }
    for (size_t i = 0; i < cloud->machines.count; i++) {
        node_free(cloud->machines.items[i]->node);
        free(cloud->machines.items[i]);
    }
    for (; cloud->errands.count > 0; FIFO_DROP(&cloud->errands)) {
        slice_release(&FIFO_FIRST(&cloud->errands).record);
    }
    ARRAY_RELEASE(&cloud->machines);
    FIFO_RELEASE(&cloud->errands);
    buffer_release(&cloud->record);
    free(cloud);
}

void cloud_equip(struct cloud *cloud, struct node *node)
{
    node->cloud = cloud;
    node->config.scaling = (struct controller_settings){.tuning = &cloud->tuning,
                                                        .driver = {submit, node, "cloud", false},
                                                        .keep = keep,
                                                        .host = node};
}

size_t cloud_count(const struct cloud *cloud, enum layer layer)
{
    size_t count = 0;
    for (size_t i = 0; i < cloud->machines.count; i++) {
        count +=
            !cloud->machines.items[i]->is_stopped && cloud->machines.items[i]->call.layer == layer;
    }
    return count;
}

void cloud_evict(struct cloud *cloud)
{
    struct machine *picked = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < cloud->machines.count; i++) {
        struct machine *machine = cloud->machines.items[i];
        if (machine->node->board != NULL && stage_one_in(cloud->network->stage, ++count)) {
            picked = machine;
        }
    }
    if (picked != NULL) {
        power_off(picked);
    }
}
