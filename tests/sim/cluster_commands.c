/* The commands that only a cluster has: its own faults, and the operator's requests. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "tests/history/words.h"
#include "tests/sim/command.h"

enum {
    /* Between nodes a lost frame may show only at the next of their rare pings. */
    NODE_PING_MS = 20000,
    TRAP_INPUTS_MAX = 60
};

static struct charter read_charter(const struct world *world)
{
    struct charter charter = {0};
    return world->etcd != NULL && etcd_read_charter(world->etcd, STREAM_NAME, &charter)
               ? charter
               : (struct charter){0};
}

static bool plays(const struct world *world, const struct node *node, const char *part)
{
    struct charter charter = read_charter(world);
    uint64_t disk = node->config.cluster.disk;
    uint64_t window_ms = 1;
    uint64_t part_ms = 1;
    FOR_EACH_NODE(other, world, UINT32_MAX)
    {
        window_ms = MAX(window_ms, other->window_ms);
        part_ms = MAX(part_ms, other->part_ms);
    }
    const struct {
        const char *part;
        bool is_so;
    } parts[] = {
        {"all", true},
        {"leader", disk == charter.leader_disk},
        {"others", disk != charter.leader_disk},
        {"followers", disk != charter.leader_disk && charter_has_replica(&charter, disk)},
        {"matchers", node->window_ms + NODE_TIMEOUT_MS / 10 >= window_ms && node->window_ms > 0},
        {"sequencers", node->part_ms + NODE_TIMEOUT_MS / 10 >= part_ms && node->part_ms > 0},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcmp(part, parts[i].part) == 0) {
            return parts[i].is_so;
        }
    }
    return strncmp(part, node->endpoint.name, strlen(part)) == 0 &&
           node->endpoint.name[strlen(part)] == ':';
}

static unsigned find_nodes(const struct world *world, const char *part)
{
    unsigned bits = 0;
    for (size_t i = 0; i < world->node_count; i++) {
        bits |= (unsigned)plays(world, world->nodes[i], part) << i;
    }
    return bits;
}

unsigned command_take_nodes(struct command *command)
{
    if (isdigit((unsigned char)*command->rest)) {
        return find_nodes(command->world, "all");
    }
    unsigned bits = 0;
    for (char *rest = words_take(&command->rest), *word; (word = strsep(&rest, "+")) != NULL;) {
        /* "follower" is the first of the "followers". */
        char plural[32];
        snprintf(plural, sizeof plural, "%ss", word);
        unsigned several = find_nodes(command->world, plural);
        bits |= find_nodes(command->world, word) | (several & -several);
    }
    if (bits == 0) {
        COMMAND_REFUSE(command, "no node is that");
    }
    return bits;
}

static bool is_cluster(struct command *command)
{
    if (command->world->etcd == NULL) {
        COMMAND_REFUSE(command, "that takes a cluster");
    }
    return command->world->etcd != NULL;
}

static void block(struct command *command, bool is_both_ways)
{
    struct world *world = command->world;
    unsigned senders = command_take_nodes(command);
    unsigned receivers = command_take_nodes(command);
    uint64_t duration_ms = command_take_duration(command);
    command_declare(command, "-", "link", duration_ms);
    stage_count(&world->stage, HAPPENED_PARTITION);
    for (size_t from = 0; from < world->node_count; from++) {
        for (size_t to = 0; to < world->node_count; to++) {
            bool is_along = (senders >> from & receivers >> to & 1) != 0;
            bool is_against = (senders >> to & receivers >> from & 1) != 0;
            if (is_along || (is_both_ways && is_against)) {
                network_block(&world->network, &world->nodes[from]->endpoint,
                              &world->nodes[to]->endpoint, duration_ms);
            }
        }
    }
}

static void part(struct command *command)
{
    block(command, true);
}

static void mute(struct command *command)
{
    block(command, false);
}

static void sever(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    command_declare(command, "-", "link", NETWORK_STRAGGLE_MS);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        network_break(node->network, network_pick(node->network, &node->endpoint), 0);
    }
}

static void scramble(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    command_declare(command, "-", "link", NODE_PING_MS);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        network_garble(node->network, network_pick(node->network, &node->endpoint));
    }
}

static void harm_etcd(struct command *command)
{
    if (!is_cluster(command)) {
        return;
    }
    struct etcd *etcd = command->world->etcd;
    const char *harm = words_take(&command->rest);
    unsigned nodes = command_take_nodes(command);
    uint64_t duration_ms = command_take_duration(command);
    command_declare(command, "-", "stall", duration_ms + ETCD_LATE_MS_MAX);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        uint64_t *until_ms = strcmp(harm, "down") == 0       ? &etcd->down_until_ms
                             : strcmp(harm, "doubtful") == 0 ? &etcd->doubtful_until_ms
                             : strcmp(harm, "lost") == 0     ? &node->etcd.cut_until_ms
                             : strcmp(harm, "lagging") == 0  ? &node->etcd.lagging_until_ms
                                                             : NULL;
        if (until_ms == NULL) {
            COMMAND_REFUSE(command, "etcd can be down, doubtful, lost or lagging");
            return;
        }
        command_extend(command, until_ms, duration_ms);
    }
}

static void wipe(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    uint64_t down_ms = command_take_duration(command);
    command_declare(command, "-", "crash", down_ms);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        node_wipe(node, down_ms);
    }
}

/* The damage may be found at any time, and the copy then has to be made again. */
static void rot(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    command_declare(command, "-", "stall", 0);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        drive_rot(&node->drive);
    }
}

static void hang(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    uint64_t duration_ms = command_take_duration(command);
    command_declare(command, "-", "stall", duration_ms);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        command_extend(command, &node->drive.hung_until_ms, duration_ms);
    }
}

static void trap(struct command *command)
{
    struct world *world = command->world;
    unsigned nodes = command_take_nodes(command);
    uint64_t down_ms = command_take_duration(command);
    world->healed_ms = MAX(world->healed_ms, world->stage.now_ms + NODE_TRAP_MS + down_ms);
    FOR_EACH_NODE(node, world, nodes)
    {
        node->trap_inputs = 2 + stage_up_to(&world->stage, TRAP_INPUTS_MAX);
        node->trap_until_ms = world->stage.now_ms + NODE_TRAP_MS;
        node->trap_down_ms = down_ms;
    }
}

static void ask(struct command *command, const char *request, const char *name,
                Wire__Settings *settings)
{
    command_declare(command, "-", "stall", 0);
    command->awaited = world_ask(command->world, request, name, settings);
}

static void scale(struct command *command)
{
    const char *what = words_take(&command->rest);
    uint64_t count = command_parse_count(command, words_take(&command->rest));
    ask(command, "stream-set", STREAM_NAME,
        WIRE(Settings, settings, .matchers = strcmp(what, "matchers") == 0 ? count : 0,
             .sequencers = strcmp(what, "sequencers") == 0 ? count : 0,
             .replicas = strcmp(what, "replicas") == 0 ? count : 0));
}

static void drain(struct command *command)
{
    unsigned nodes = command_take_nodes(command);
    FOR_EACH_NODE(node, command->world, nodes)
    {
        ask(command, "node-drain", node->endpoint.name, NULL);
    }
}

const struct verb cluster_verbs[] = {
    {"part", part},      {"mute", mute},   {"sever", sever}, {"scramble", scramble},
    {"etcd", harm_etcd}, {"wipe", wipe},   {"rot", rot},     {"trap", trap},
    {"hang", hang},      {"scale", scale}, {"drain", drain}, {NULL, NULL},
};
