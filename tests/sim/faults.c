/* The commands that do harm. Each tells the checker for how long it may keep things from working.
 */
#include "tests/history/words.h"
#include "tests/sim/command.h"

enum {
    /* A link that has nothing else to say is pinged within two ticks. */
    PING_MS = 4000,
    /* A write that failed is tried again after this. */
    RETRY_MS = 1000
};

static uint64_t take_duration(struct command *command)
{
    return command_parse_duration(command, words_take(&command->rest));
}

static void declare(struct world *world, const char *label, const char *kind, uint64_t duration_ms)
{
    stage_note(&world->stage, label, "fault %s %" PRIu64, kind, duration_ms);
    world->healed_ms = MAX(world->healed_ms, world->stage.now_ms + duration_ms);
}

static void extend(const struct world *world, uint64_t *until_ms, uint64_t duration_ms)
{
    *until_ms = MAX(*until_ms, world->stage.now_ms + duration_ms);
}

static void declare_outage(struct world *world, const char *kind, uint64_t duration_ms)
{
    declare(world, "-", kind, duration_ms);
    if (world->settings.is_memory) {
        stage_count(&world->stage, HAPPENED_MEMORY_RESTARTED);
    }
}

static void crash(struct command *command)
{
    uint64_t down_ms = take_duration(command);
    declare_outage(command->world, "crash", down_ms);
    node_kill(command->world->node, down_ms);
}

static void cut_power(struct command *command)
{
    uint64_t down_ms = take_duration(command);
    declare_outage(command->world, "power", down_ms);
    node_cut_power(command->world->node, down_ms);
}

static void stop(struct command *command)
{
    uint64_t down_ms = take_duration(command);
    declare_outage(command->world, "crash", MAX(down_ms, (uint64_t)NODE_DRAIN_MS));
    node_stop(command->world->node, down_ms);
}

static void freeze(struct command *command)
{
    struct world *world = command->world;
    uint64_t duration_ms = take_duration(command);
    declare(world, "-", "stall", duration_ms);
    stage_count(&world->stage, HAPPENED_PROCESS_STALLED);
    extend(world, &world->node->endpoint.stalled_until_ms, duration_ms);
}

static void fill(struct command *command)
{
    uint64_t duration_ms = take_duration(command);
    declare(command->world, "-", "full", duration_ms);
    extend(command->world, &command->world->node->drive.full_until_ms, duration_ms);
}

static void jam(struct command *command)
{
    uint64_t duration_ms = take_duration(command);
    declare(command->world, "-", "full", duration_ms + RETRY_MS);
    extend(command->world, &command->world->node->drive.jammed_until_ms, duration_ms);
}

/* The server takes it to be there until a frame for it cannot be sent. */
static void kill_process(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process != NULL) {
        declare(command->world, process->label.text, "link", PING_MS + NETWORK_STRAGGLE_MS);
        process_kill(process);
    }
}

static void stall(struct command *command)
{
    struct process *process = command_take_process(command);
    uint64_t duration_ms = take_duration(command);
    if (process != NULL) {
        declare(command->world, process->label.text, "stall", duration_ms);
        stage_count(process->stage, HAPPENED_PROCESS_STALLED);
        extend(command->world, &process->endpoint.stalled_until_ms, duration_ms);
    }
}

static void cut(struct command *command)
{
    struct process *process = command_take_process(command);
    uint64_t duration_ms = take_duration(command);
    if (process != NULL) {
        declare(command->world, process->label.text, "link", duration_ms + NETWORK_STRAGGLE_MS);
        extend(command->world, &process->endpoint.cut_until_ms, duration_ms);
        network_break(process->network, process->endpoint.latest, duration_ms);
    }
}

static void lag(struct command *command)
{
    struct process *process = command_take_process(command);
    uint64_t duration_ms = take_duration(command);
    if (process != NULL) {
        declare(command->world, process->label.text, "link", duration_ms);
        network_hold(process->network, process->endpoint.latest, duration_ms);
    }
}

/* The frame may itself be a ping, and then only the next shows that it is missing. */
static void garble(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process != NULL) {
        declare(command->world, process->label.text, "link", 2 * PING_MS);
        network_garble(process->network, process->endpoint.latest);
    }
}

const struct verb fault_verbs[] = {
    {"crash", crash}, {"power", cut_power}, {"stop", stop},         {"freeze", freeze},
    {"full", fill},   {"jam", jam},         {"kill", kill_process}, {"stall", stall},
    {"cut", cut},     {"lag", lag},         {"garble", garble},     {NULL, NULL},
};
