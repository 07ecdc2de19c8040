#include "tests/sim/improviser.h"

struct repertoire {
    ARRAY(struct move) moves;
    uint64_t total_weight;
};

struct process *improviser_pick(struct improviser *improviser, bool (*fits)(struct process *))
{
    struct process *picked = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < improviser->world->processes.count; i++) {
        struct process *process = improviser->world->processes.items[i];
        if (fits(process) && stage_one_in(improviser->stage, ++count)) {
            picked = process;
        }
    }
    return picked;
}

static void choose_settings(struct world *world)
{
    static const struct {
        const char *name;
        const char *values[8];
    } choices[] = {
        {"storage", {"memory"}},
        {"sync", {"1s", "1s"}},
        {"retain-age", {"2s", "20s"}},
        {"retain-size", {"8KiB", "100KiB"}},
        {"segment-size", {"1KiB", "1KiB", "2KiB", "4KiB", "16KiB", "256KiB"}},
        {"client-timeout", {"2s", "2s", "5s", "20s"}},
        {"ack-timeout", {"1s", "1s", "2s", "2s", "5s", "5s", "10s"}},
        {"max-tries", {"1", "2", "2", "3", "3"}},
        {"id-window", {"10", "100"}},
        {"queue-size", {"100", "1KiB", "1KiB", "20KiB", "300KiB"}},
        {"node-queue-size", {"2KiB", "100KiB"}},
        {"reconnect-timeout", {"5s", "1h", "1h", "5s"}},
        {"network-delay", {"0ms", "1ms", "5ms", "20ms"}},
        {"disk-delay", {"0ms", "1ms", "5ms", "20ms"}},
        {"nodes",
         {"bms,bms,bms", "bms,bms,bms", "b,b,b,m,m,s,s", "bm,bs,b,bms,ms", "bms,bms,bms,bms",
          "bms,bms"}},
        {"replicas", {"1", "2", "5"}},
        {"matchers", {"2", "2", "3", "4"}},
        {"sequencers", {"2", "2", "3"}},
        {"replace-after", {"1s", "1s", "5s", "5s"}},
        {"driver", {"serve", "idle"}},
        {"max-rate", {"10", "50"}},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const char *value = STAGE_PICK(&world->stage, choices[i].values);
        if (value != NULL) {
            command_run(world, "set %s %s", choices[i].name, value);
        }
    }
}

static void learn(struct repertoire *repertoire, struct stage *stage, const struct move *moves,
                  uint64_t scale)
{
    static const uint64_t likings[] = {0, 0, 1, 1, 2, 4};
    for (const struct move *move = moves; move->make != NULL; move++) {
        /* The first of a table is in every run. */
        uint64_t liking = move == moves ? 2 : STAGE_PICK(stage, likings);
        struct move learnt = {move->make, move->weight * liking * scale};
        MUST(ARRAY_PUSH(&repertoire->moves, learnt));
        repertoire->total_weight += learnt.weight;
    }
}

static void make_move(struct improviser *improviser, const struct repertoire *repertoire)
{
    MUST(repertoire->total_weight > 0);
    uint64_t lot = stage_between(improviser->stage, 0, repertoire->total_weight - 1);
    const struct move *move = repertoire->moves.items;
    for (; lot >= move->weight; move++) {
        lot -= move->weight;
    }
    move->make(improviser);
}

void improvise(struct world *world)
{
    static const size_t payloads_bytes[] = {0, 0, 0, 100, 100, 2000, 2000, 60000};
    static const uint64_t harms_ms[] = {50, 1000, 4000, 30000};
    static const uint64_t harm_scales[] = {0, 1, 1, 2, 2, 4, 4, 8};
    static const uint64_t pauses_ms[] = {20, 300, 2000, 8000};
    struct stage *stage = &world->stage;
    struct improviser improviser = {.world = world, .stage = stage, .next_n = 1};
    choose_settings(world);
    improviser.payload_bytes = STAGE_PICK(stage, payloads_bytes);
    improviser.harm_ms = STAGE_PICK(stage, harms_ms);
    improviser.has_crowds = stage_one_in(stage, 25);
    struct repertoire repertoire = {0};
    learn(&repertoire, stage, workload_moves, 2);
    learn(&repertoire, stage, harmful_moves, STAGE_PICK(stage, harm_scales));
    if (world->settings.node_count > 0) {
        improviser.has_few_replicas = world->settings.replicas < 3;
        learn(&repertoire, stage, cluster_moves, STAGE_PICK(stage, harm_scales));
    }
    if (world->settings.has_driver) {
        learn(&repertoire, stage, cloud_moves, 2);
    }
    world_begin(world);
    uint64_t pause_ms = STAGE_PICK(stage, pauses_ms);
    for (uint64_t left = stage_between(stage, 20, 200); left > 0; left--) {
        workload_keep_up(&improviser);
        make_move(&improviser, &repertoire);
        command_run(world, "wait %" PRIu64 "ms", stage_up_to(stage, pause_ms));
    }
    ARRAY_RELEASE(&repertoire.moves);
    world_finish(world);
}
