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

uint64_t command_take_duration(struct command *command)
{
    return command_parse_duration(command, words_take(&command->rest));
}

void command_declare(struct command *command, const char *label, const char *kind,
                     uint64_t duration_ms)
{
    struct world *world = command->world;
    stage_note(&world->stage, label, "fault %s %" PRIu64, kind, duration_ms);
    world->healed_ms = MAX(world->healed_ms, world->stage.now_ms + duration_ms);
}

void command_extend(const struct command *command, uint64_t *until_ms, uint64_t duration_ms)
{
    *until_ms = MAX(*until_ms, command->world->stage.now_ms + duration_ms);
}

static void end_nodes(struct command *command, const char *kind,
                      void (*end)(struct node *, uint64_t))
{
    struct world *world = command->world;
    unsigned nodes = command_take_nodes(command);
    uint64_t down_ms = command_take_duration(command);
    command_declare(command, "-", kind,
                    MAX(down_ms, end == node_stop ? (uint64_t)NODE_DRAIN_MS : 0));
    if (world->settings.is_memory) {
        stage_count(&world->stage, HAPPENED_MEMORY_RESTARTED);
    }
    FOR_EACH_NODE(node, world, nodes)
    {
        end(node, down_ms);
    }
}

static void crash(struct command *command)
{
    end_nodes(command, "crash", node_kill);
}

static void cut_power(struct command *command)
{
    end_nodes(command, "power", node_cut_power);
}

static void stop(struct command *command)
{
    end_nodes(command, "crash", node_stop);
}

static void freeze(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    uint64_t duration_ms = command_take_duration(command);
    command_declare(command, "-", "stall", duration_ms);
    stage_count(&command->world->stage, HAPPENED_PROCESS_STALLED);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        command_extend(command, &node->endpoint.stalled_until_ms, duration_ms);
    }
}

static void fill_disks(struct command *command, bool refuses_all)
{
    unsigned nodes = command_take_nodes(command);
    uint64_t duration_ms = command_take_duration(command);
    command_declare(command, "-", "full", duration_ms + (refuses_all ? RETRY_MS : 0));

    /* A follower's full disk holds the stream up, where a leader's has it refuse. */
    if (command->world->etcd != NULL) {
        command_declare(command, "-", "stall", duration_ms + RETRY_MS);
    }
    FOR_EACH_NODE(node, command->world, nodes)
    {
        command_extend(command,
                       refuses_all ? &node->drive.jammed_until_ms : &node->drive.full_until_ms,
                       duration_ms);
    }
}

static void fill(struct command *command)
{
    fill_disks(command, false);
}

static void jam(struct command *command)
{
    fill_disks(command, true);
}

/* The server takes it to be there until a frame for it cannot be sent. */
static void kill_process(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process != NULL) {
        command_declare(command, process->label.text, "link", PING_MS + NETWORK_STRAGGLE_MS);
        process_kill(process);
    }
}

static void stall(struct command *command)
{
    struct process *process = command_take_process(command);
    uint64_t duration_ms = command_take_duration(command);
    if (process != NULL) {
        command_declare(command, process->label.text, "stall", duration_ms);
        stage_count(process->stage, HAPPENED_PROCESS_STALLED);
        command_extend(command, &process->endpoint.stalled_until_ms, duration_ms);
    }
}

static void cut(struct command *command)
{
    struct process *process = command_take_process(command);
    uint64_t duration_ms = command_take_duration(command);
    if (process != NULL) {
        command_declare(command, process->label.text, "link", duration_ms + NETWORK_STRAGGLE_MS);
        command_extend(command, &process->endpoint.cut_until_ms, duration_ms);
        for (uint64_t one; (one = network_pick(process->network, &process->endpoint)) != 0;) {
            network_break(process->network, one, duration_ms);
        }
    }
}

static void lag(struct command *command)
{
    struct process *process = command_take_process(command);
    uint64_t duration_ms = command_take_duration(command);
    if (process != NULL) {
        command_declare(command, process->label.text, "link", duration_ms);
        network_hold(process->network, network_pick(process->network, &process->endpoint),
                     duration_ms);
    }
}

/* The frame may itself be a ping, and then only the next shows that it is missing. */
static void garble(struct command *command)
{
    struct process *process = command_take_process(command);
    if (process != NULL) {
        command_declare(command, process->label.text, "link", 2 * PING_MS);
        network_garble(process->network, network_pick(process->network, &process->endpoint));
    }
}

const struct verb fault_verbs[] = {
    {"crash", crash}, {"power", cut_power}, {"stop", stop},         {"freeze", freeze},
    {"full", fill},   {"jam", jam},         {"kill", kill_process}, {"stall", stall},
    {"cut", cut},     {"lag", lag},         {"garble", garble},     {NULL, NULL},
};
