/* The faults and the operator's requests that a seed makes up for a cluster. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/sim/command.h"
#include "tests/sim/improviser.h"

static uint64_t some_ms(struct improviser *improviser)
{
    return stage_up_to(improviser->stage, improviser->harm_ms);
}

static size_t some_node(struct improviser *improviser)
{
    return stage_between(improviser->stage, 1, improviser->world->node_count);
}

struct name improviser_pick_nodes(struct improviser *improviser)
{
    static const char *const parts[] = {"leader", "leader", "leader", "others", "all"};
    struct name nodes = name_of_bytes(bytes_from_text(STAGE_PICK(improviser->stage, parts)));
    struct charter charter;
    const struct world *world = improviser->world;
    bool has_leader = world->etcd != NULL && world->node_count > 1 &&
                      etcd_read_charter(world->etcd, STREAM_NAME, &charter) &&
                      charter.leader_disk != 0;
    bool is_known = false;
    for (size_t i = 0; i < world->node_count && has_leader; i++) {
        is_known |= world->nodes[i]->config.cluster.disk == charter.leader_disk;
    }
    if (!is_known || stage_one_in(improviser->stage, 2)) {
        size_t first = some_node(improviser);
        size_t second = stage_one_in(improviser->stage, 4) ? some_node(improviser) : first;
        snprintf(nodes.text, sizeof nodes.text, first == second ? "n%zu" : "n%zu+n%zu", first,
                 second);
    }
    return nodes;
}

static void block(struct improviser *improviser, const char *verb)
{
    struct name senders = improviser_pick_nodes(improviser);
    struct name receivers = stage_one_in(improviser->stage, 2) ? (struct name){"all"}
                                                               : improviser_pick_nodes(improviser);
    bool is_reversed = stage_one_in(improviser->stage, 2);
    command_run(improviser->world, "%s %s %s %" PRIu64 "ms", verb,
                (is_reversed ? &receivers : &senders)->text,
                (is_reversed ? &senders : &receivers)->text, some_ms(improviser));
}

static void part(struct improviser *improviser)
{
    block(improviser, "part");
}

static void mute(struct improviser *improviser)
{
    block(improviser, "mute");
}

/* Each spell is about as long as it takes to be noticed. */
static void flap(struct improviser *improviser)
{
    size_t node = some_node(improviser);
    for (uint64_t left = stage_between(improviser->stage, 2, 5); left > 0; left--) {
        uint64_t spell_ms =
            stage_between(improviser->stage, NODE_TIMEOUT_MS / 2, 2 * NODE_TIMEOUT_MS);
        command_run(improviser->world, "part n%zu all %" PRIu64 "ms", node, spell_ms);
        command_run(improviser->world, "wait %" PRIu64 "ms",
                    spell_ms + stage_up_to(improviser->stage, NODE_TIMEOUT_MS));
    }
}

/* A leader that is cut off from everything but its clients. */
static void isolate(struct improviser *improviser)
{
    struct name nodes = improviser_pick_nodes(improviser);
    uint64_t duration_ms = some_ms(improviser);
    command_run(improviser->world, "etcd %s %s %" PRIu64 "ms",
                stage_one_in(improviser->stage, 2) ? "lost" : "lagging", nodes.text,
                2 * duration_ms);
    command_run(improviser->world, "part %s all %" PRIu64 "ms", nodes.text, duration_ms);
}

static void sever(struct improviser *improviser)
{
    const char *verb = stage_one_in(improviser->stage, 4) ? "scramble" : "sever";
    command_run(improviser->world, "%s %s", verb, improviser_pick_nodes(improviser).text);
}

static void harm_etcd(struct improviser *improviser)
{
    static const char *const harms[] = {"down", "doubtful", "doubtful",
                                        "lost", "lagging",  "lagging"};
    const char *harm = STAGE_PICK(improviser->stage, harms);
    struct name nodes = improviser_pick_nodes(improviser);
    command_run(improviser->world, "etcd %s %s %" PRIu64 "ms", harm, nodes.text,
                some_ms(improviser));
}

/* No promise covers a last copy. So one node has all the bad disks, and only while every stream has
 * two other copies in sync, which it then never goes below. 0 if there is none to harm now. */
static size_t find_bad_disk(struct improviser *improviser)
{
    static const char *const streams[] = {STREAM_NAME, STREAM_NAME DEAD_SUFFIX};
    improviser->bad_disk = improviser->bad_disk != 0 ? improviser->bad_disk : some_node(improviser);
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        struct charter charter;
        if (etcd_read_charter(improviser->world->etcd, streams[i], &charter) &&
            (charter.in_sync_count < 3 || improviser->has_few_replicas)) {
            return 0;
        }
    }
    return improviser->bad_disk;
}

static void wipe(struct improviser *improviser)
{
    size_t node = find_bad_disk(improviser);
    if (node != 0) {
        command_run(improviser->world, "wipe n%zu %" PRIu64 "ms", node, some_ms(improviser));
    }
}

static void rot(struct improviser *improviser)
{
    size_t node = find_bad_disk(improviser);
    if (node != 0) {
        command_run(improviser->world, "rot n%zu", node);
    }
}

static void scale(struct improviser *improviser)
{
    static const char *const layers[] = {"matchers", "matchers", "sequencers", "sequencers",
                                         "replicas"};
    const char *layer = STAGE_PICK(improviser->stage, layers);
    uint64_t least = strcmp(layer, "replicas") == 0 && !improviser->has_few_replicas ? 3 : 1;
    command_run(improviser->world, "scale %s %" PRIu64 " &", layer,
                stage_between(improviser->stage, least, 4));
}

static void drain(struct improviser *improviser)
{
    command_run(improviser->world, "drain n%zu &", some_node(improviser));
}

/* A handover of some kind, with a crash at some step of it. */
static void ambush(struct improviser *improviser)
{
    struct name nodes = improviser_pick_nodes(improviser);
    command_run(improviser->world, "trap %s %" PRIu64 "ms", nodes.text, some_ms(improviser));
    if (stage_one_in(improviser->stage, 2)) {
        scale(improviser);
    } else {
        nodes = improviser_pick_nodes(improviser);
        command_run(improviser->world, "stop %s %" PRIu64 "ms", nodes.text, some_ms(improviser));
    }
}

const struct move cluster_moves[] = {
    {scale, 2},     {part, 2}, {mute, 2}, {flap, 1},  {isolate, 2}, {sever, 2},
    {harm_etcd, 3}, {wipe, 1}, {rot, 2},  {drain, 1}, {ambush, 2},  {NULL, 0},
};
