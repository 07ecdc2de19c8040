/* PerfEnforce's reinforcement learning. Each size has a reward, the ratio that it is expected to
 * give, and the layer moves to the active size whose reward is closest to 1. */
#include <math.h>

#include "controller/policies/query.h"

struct settings {
    struct query_settings query;
    double alpha;
    double drag;
};

static const struct parameter parameters[] = {
    QUERY_SETTINGS,
    SETTING("alpha", NUMBER, alpha, "0.9", 0.01, 1, "The learning rate"),
    SETTING("drag", NUMBER, drag, "50%", 0, 1,
            "The share of alpha at which the other active sizes learn from a query"),
    {0},
};

/* By size. */
struct memory {
    struct period period;
    bool is_active[NODES_MAX + 1];
    double rewards[NODES_MAX + 1];
};

static void activate(struct memory *memory, uint32_t size)
{
    if (!memory->is_active[size]) {
        memory->is_active[size] = true;
        memory->rewards[size] = 1;
    }
}

/* Equation 4. Without the drag, a size that once was too small would never be tried again. */
static void learn(const struct settings *settings, struct memory *memory, const struct query *query)
{
    activate(memory, query->size);
    for (uint32_t size = 1; size <= NODES_MAX; size++) {
        double rate = size == query->size ? settings->alpha : settings->alpha * settings->drag;
        if (memory->is_active[size]) {
            memory->rewards[size] +=
                rate * (query->ratio * query->size / size - memory->rewards[size]);
        }
    }
}

/* It never shrinks for a reward above 1, nor grows for one below. */
static uint32_t choose(const struct memory *memory, const struct tiers *tiers, uint32_t current)
{
    double reward = memory->rewards[current];
    uint32_t best = tiers_nearest(tiers, current);
    double least = INFINITY;
    for (size_t i = 0; i < tiers->count; i++) {
        uint32_t size = tiers->sizes[i];
        bool is_open = size == current || (size > current ? reward > 1 : reward < 1);
        double distance = fabs(memory->rewards[size] - 1);
        if (is_open && memory->is_active[size] && distance < least) {
            best = size;
            least = distance;
        }
    }
    return best;
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    struct query query;
    if (!query_ends_and_counts(&settings->query, &memory->period, situation, &query)) {
        return;
    }
    learn(settings, memory, &query);
    struct tiers tiers = tiers_within(settings->query.tiers, situation);
    double reward = memory->rewards[query.size];
    if (reward != 1) {
        activate(memory,
                 reward > 1 ? tiers_above(&tiers, query.size) : tiers_below(&tiers, query.size));
    }
    uint32_t size = choose(memory, &tiers, query.size);
    if (size != situation_size(situation)) {
        plan_size(plan, size,
                  "latency is %.2f of the promise; the reward is %.2f at %u nodes and %.2f at %u",
                  query.ratio, reward, query.size,
                  memory->is_active[size] ? memory->rewards[size] : 1, size);
    }
}

const struct policy rl_policy = {
    .name = "rl",
    .help = "Keep latency near the promise, by learning what each size gives",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = query_check,
    .decide = decide,
};
