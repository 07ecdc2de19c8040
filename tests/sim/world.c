#include "tests/sim/world.h"

#include <stdio.h>

#include "tests/history/history.h"
#include "tests/sim/clerk.h"

enum {
    START_MS = 1000,
    PATIENCE_MS = 1000000,
    /* Longer than a link's silence, which is the longest wait but for a group's or a set's. */
    QUIET_MS = 22000
};

struct world *world_new(uint64_t seed, struct tally *tally)
{
    struct world *world = must_allocate(sizeof *world);
    world->stage = (struct stage){.now_ms = START_MS, .random = {random_mix(seed)}, .tally = tally};
    world->settings = settings_default();
    world->network.stage = &world->stage;
    return world;
}

void world_free(struct world *world)
{
    for (size_t i = 0; i < world->processes.count; i++) {
        if (world->processes.items[i]->is_alive) {
            process_halt(world->processes.items[i]);
        }
    }
    for (size_t i = 0; i < world->node_count; i++) {
        node_free(world->nodes[i]);
    }
    cloud_free(world->cloud);
    etcd_free(world->etcd);
    for (size_t i = 0; i < world->processes.count; i++) {
        world->processes.items[i]->application->free(world->processes.items[i]);
    }
    network_release(&world->network);
    ARRAY_RELEASE(&world->processes);
    interner_release(&world->labels);
    stage_release(&world->stage);
    free(world);
}

/* A client is given every node, or now and then only the one that it then must reach. */
struct berth world_berth(struct world *world, const char *label)
{
    size_t first = stage_between(&world->stage, 0, world->node_count - 1);
    for (size_t i = 0; i < world->node_count; i++) {
        world->seeds[i] = world->nodes[(first + i) % world->node_count]->endpoint.name;
    }
    bool is_sure = world->stage.now_ms >= world->healed_ms;
    size_t count = is_sure && stage_one_in(&world->stage, 2) ? 1 : world->node_count;
    return (struct berth){label, &world->network, world->seeds, count,
                          world->settings.reconnect_ms};
}

struct process *world_ask(struct world *world, const char *command, const char *name,
                          Wire__Settings *settings)
{
    char label[32];
    snprintf(label, sizeof label, "clerk%zu", world->processes.count);
    struct berth berth = world_berth(world, label);
    return world->clerk = world_add(world, clerk_new(&berth, command, name, settings));
}

struct process *world_pin(struct world *world, enum layer layer, uint64_t nodes)
{
    return world_ask(world, "scaling-set", "",
                     WIRE(Settings, settings, .matchers = layer == LAYER_MATCHERS ? nodes : 0,
                          .sequencers = layer == LAYER_SEQUENCERS ? nodes : 0));
}

void world_await_rented(struct world *world, enum layer layer, size_t count, uint64_t patience_ms)
{
    uint64_t end_ms = world->stage.now_ms + patience_ms;
    while (cloud_count(world->cloud, layer) != count && stage_step(&world->stage, end_ms)) {
    }
    if (cloud_count(world->cloud, layer) != count) {
        stage_fail(&world->stage, "[progress] %zu %ss are rented, not %zu",
                   cloud_count(world->cloud, layer), role_name(layer_role(layer)), count);
    }
}

struct process *world_add(struct world *world, struct process *process)
{
    MUST(interner_add(&world->labels, name_bytes(&process->label)) == world->processes.count);
    MUST(ARRAY_PUSH(&world->processes, process));
    return process;
}

struct process *world_find(const struct world *world, const char *label)
{
    uint32_t number = interner_find(&world->labels, bytes_from_text(label));
    return number == INTERNER_NONE ? (strcmp(label, "clerk") == 0 ? world->clerk : NULL)
                                   : world->processes.items[number];
}

static void make_stream(struct world *world)
{
    const struct settings *settings = &world->settings;
    world_await(
        world,
        world_ask(
            world, "stream-create", STREAM_NAME,
            WIRE(Settings, settings,
                 .storage = settings->is_memory ? WIRE__STORAGE__STORAGE_MEMORY
                                                : WIRE__STORAGE__STORAGE_DISK,
                 .sync = settings->is_sync_lazy ? WIRE__SYNC__SYNC_SECOND : WIRE__SYNC__SYNC_ALWAYS,
                 .retain_ms = settings->retain_ms, .retain_bytes = settings->retain_bytes,
                 .matchers = settings->matchers, .sequencers = settings->sequencers)));
    if (world->clerk->failure != STATUS_OK) {
        stage_fail(&world->stage, "[status] no stream was made");
    }
}

void world_begin(struct world *world)
{
    const struct settings *settings = &world->settings;
    if (world->node_count > 0) {
        return;
    }
    settings_note_terms(settings, &world->stage);
    world->network.delay_ms = settings->network_delay_ms;
    if (settings->node_count > 0) {
        world->etcd = etcd_new(&world->stage, settings->network_delay_ms + settings->disk_delay_ms);
        stage_note(&world->stage, "-", "fault stall 0"); /* Work moves as the nodes settle. */
    }
    if (settings->has_driver) {
        world->cloud = cloud_new(&world->network, world->etcd, settings);
    }
    for (; world->node_count < MAX(settings->node_count, (size_t)1); world->node_count++) {
        size_t place = world->node_count;
        struct node *node = world->nodes[place] =
            node_new(&world->network, world->etcd, settings, place,
                     world->etcd == NULL ? ROLES_ALL : (unsigned)settings->roles[place]);
        if (world->cloud != NULL) {
            cloud_equip(world->cloud, node);
        }
        node->start.ring(node);
    }
    make_stream(world);
}

/* The stream must end with all the copies that it could have. */
static void check_copies(struct world *world)
{
    struct charter charter;
    if (world->etcd == NULL || !etcd_read_charter(world->etcd, STREAM_NAME, &charter)) {
        return;
    }
    uint64_t brokers = 0;
    for (size_t i = 0; i < world->node_count; i++) {
        brokers += site_serves(switchboard_site(world->nodes[i]->board), ROLE_BROKER);
    }
    uint64_t wanted =
        charter.settings.replicas != 0 ? charter.settings.replicas : world->settings.replicas;
    if (charter.in_sync_count < MIN(wanted, brokers) || charter.in_sync_count > wanted) {
        stage_fail(&world->stage, "[progress] %zu copies are in sync, of %" PRIu64,
                   charter.in_sync_count, MIN(wanted, brokers));
    }
}

/* With no load and no pin, only a layer that has no other node keeps one of the driver's. */
static void check_release(struct world *world)
{
    for (size_t i = 0; world->cloud != NULL && i < world->processes.count; i++) {
        if (strncmp(world->processes.items[i]->label.text, "clerk", strlen("clerk")) == 0) {
            world_await(world, world->processes.items[i]);
        }
    }
    for (enum layer layer = 0; world->cloud != NULL && layer < LAYER_COUNT; layer++) {
        world_await(world, world_pin(world, layer, UINT64_MAX));
    }
    for (enum layer layer = 0; world->cloud != NULL && layer < LAYER_COUNT; layer++) {
        bool has_other = false;
        for (size_t i = 0; i < world->node_count; i++) {
            has_other |= site_serves(switchboard_site(world->nodes[i]->board), layer_role(layer));
        }
        world_await_rented(world, layer, !has_other, PATIENCE_MS);
    }
}

void world_wait(struct world *world, uint64_t duration_ms)
{
    for (uint64_t end_ms = world->stage.now_ms + duration_ms; stage_step(&world->stage, end_ms);) {
    }
}

void world_await(struct world *world, const struct process *process)
{
    uint64_t end_ms = MAX(world->stage.now_ms, world->healed_ms) + PATIENCE_MS;
    while (process_is_waiting(process) && stage_step(&world->stage, end_ms)) {
    }
    if (process_is_waiting(process)) {
        stage_fail(&world->stage, "[progress] %s waits for ever", process->label.text);
    }
}

static void wait_for_quiet(struct world *world)
{
    struct stage *stage = &world->stage;
    uint64_t end_ms = stage->now_ms + PATIENCE_MS;
    uint64_t quiet_ms = QUIET_MS + world->settings.ack_timeout_ms;
    do {
        world_wait(world, quiet_ms);
    } while (stage->now_ms < MIN(end_ms, stage->noted_ms + quiet_ms) && !stage_has_failed(stage));
    if (stage->now_ms >= end_ms) {
        stage_fail(stage, "[progress] the clients never come to rest");
    }
}

static void read_to_end(struct world *world, const char *label, enum reader_duty duty)
{
    struct reader_options options = {.start = {.kind = WIRE__START__START_FIRST, .until_end = true},
                                     .duty = duty};
    struct filter_list everything = {0};
    MUST(ARRAY_PUSH(&everything.texts, must_have(strdup("n >= 0"))));
    struct berth berth = world_berth(world, label);
    world_await(world, world_add(world, reader_new(&berth, &options, everything)));
}

static void judge(struct world *world)
{
    struct error verdict;
    if (history_check(buffer_bytes(&world->stage.history), &verdict) != STATUS_OK) {
        stage_fail(&world->stage, "%s", verdict.message);
    }
    for (size_t i = 0; i < world->processes.count; i++) {
        if (process_is_waiting(world->processes.items[i])) {
            stage_fail(&world->stage, "[progress] %s still waits",
                       world->processes.items[i]->label.text);
        }
    }
}

void world_finish(struct world *world)
{
    struct stage *stage = &world->stage;
    if (world->is_finished) {
        return;
    }
    world->is_finished = true;
    world_begin(world);
    world_wait(world, world->healed_ms - MIN(world->healed_ms, stage->now_ms));
    for (size_t i = 0; i < world->processes.count; i++) {
        struct reader *reader = reader_of(world->processes.items[i]);
        if (reader != NULL && reader->process.is_alive && reader->options.is_slow) {
            reader_hurry(reader);
        }
    }
    check_release(world);
    wait_for_quiet(world);
    if (stage_has_failed(stage)) {
        return;
    }
    stage_note(stage, "-", "finish");
    check_copies(world);
    read_to_end(world, "audit", DUTY_AUDIT);
    read_to_end(world, "dead", DUTY_DEAD);
    if (!stage_has_failed(stage)) {
        judge(world);
    }
}
