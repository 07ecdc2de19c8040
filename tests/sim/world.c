#include "tests/sim/world.h"

#include "tests/history/history.h"
#include "tests/sim/founder.h"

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
    node_free(world->node);
    for (size_t i = 0; i < world->processes.count; i++) {
        world->processes.items[i]->application->free(world->processes.items[i]);
    }
    network_release(&world->network);
    ARRAY_RELEASE(&world->processes);
    interner_release(&world->labels);
    stage_release(&world->stage);
    free(world);
}

struct berth world_berth(struct world *world, const char *label)
{
    return (struct berth){label, &world->network, &world->node->endpoint.name, 1,
                          world->settings.reconnect_ms};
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
    return number == INTERNER_NONE ? NULL : world->processes.items[number];
}

void world_begin(struct world *world)
{
    const struct settings *settings = &world->settings;
    if (world->node != NULL) {
        return;
    }
    settings_note_terms(settings, &world->stage);
    world->network.delay_ms = settings->network_delay_ms;
    world->node = node_new(&world->network, settings);
    struct berth berth = world_berth(world, "founder");
    world_await(world, world_add(world, founder_new(&berth, settings)));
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
    wait_for_quiet(world);
    if (stage_has_failed(stage)) {
        return;
    }
    stage_note(stage, "-", "finish");
    read_to_end(world, "audit", DUTY_AUDIT);
    read_to_end(world, "dead", DUTY_DEAD);
    if (!stage_has_failed(stage)) {
        judge(world);
    }
}
