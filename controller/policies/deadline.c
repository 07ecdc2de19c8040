/* The optimiser of sections 3.2.4 and 3.6.1 of "Event-based Automated Management of Cloud
 * Applications", by Sams Ul Arefin: the cheapest nodes that clear each backlog by its deadline.
 *
 * Served earliest first, a backlog is cleared in time if the nodes can by then do its work and that
 * of all that are due before it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "controller/policies/mix.h"
#include "controller/policies/period.h"
#include "controller/policies/setting.h"
#include "proto/base/must.h"

enum {
    BISECTIONS = 18
};

struct settings {
    double deadline_s;
    double utilisation;
    double watts_max;
    double interval_s;
    double hold_s;
};

static const struct parameter parameters[] = {
    SETTING("deadline", DURATION, deadline_s, "10s", SAMPLE_S, 7 * DAY_S,
            "A stream's backlog is due this long after its oldest event was committed"),
    SETTING("utilisation", NUMBER, utilisation, "90%", 0.01, 1,
            "Arrivals may keep the nodes at most this busy"),
    SETTING("max-watts", NUMBER, watts_max, "0", 0, 1e12,
            "The power that a layer's nodes may draw, or 0 for any"),
    SETTING("interval", DURATION, interval_s, "1s", SAMPLE_S, DAY_S, "Time between decisions"),
    SETTING("hold", DURATION, hold_s, "30s", 0, DAY_S,
            "It seeks a cheaper mix once the nodes have been enough for this long"),
    {0},
};

struct memory {
    struct period period;
    double calm_s;
    double peak_speed; /* The most that was needed in the calm. */
    bool is_swapping;

    /* The situation does not say of which types the starting nodes are. */
    uint32_t counts[NODE_TYPES_MAX];
    uint32_t starting[NODE_TYPES_MAX];
    double ready_at_s[NODE_TYPES_MAX];
};

/* Nodes that are new to the counts are starting, until so many serve that it must be their turn. */
static void follow_starts(struct memory *memory, const struct situation *situation)
{
    uint32_t starting = 0;
    for (size_t type = 0; type < situation->type_count; type++) {
        uint32_t count = situation->counts[type];
        uint32_t serving = memory->counts[type] - memory->starting[type];
        if (count > memory->counts[type]) {
            memory->ready_at_s[type] =
                situation->now_s - situation->interval_s + situation->types[type].startup_s;
        }
        memory->counts[type] = count;
        memory->starting[type] = count - MIN(count, serving);
        starting += memory->starting[type];
    }
    for (; starting > situation->starting; starting--) {
        size_t first = NODE_TYPES_MAX;
        for (size_t type = 0; type < situation->type_count; type++) {
            if (memory->starting[type] > 0 &&
                (first == NODE_TYPES_MAX || memory->ready_at_s[type] < memory->ready_at_s[first])) {
                first = type;
            }
        }
        memory->starting[first]--;
    }
    /* The rest replace nodes that failed. Their type is a guess. */
    for (size_t type = 0; type < situation->type_count && starting < situation->starting; type++) {
        uint32_t failed =
            MIN(situation->starting - starting, memory->counts[type] - memory->starting[type]);
        if (failed > 0) {
            memory->starting[type] += failed;
            memory->ready_at_s[type] = situation->now_s + situation->types[type].startup_s;
            starting += failed;
        }
    }
}

static struct mix_problem pose(const struct settings *settings, const struct memory *memory,
                               const struct situation *situation)
{
    struct mix_problem problem = {
        .types = situation->types,
        .type_count = situation->type_count,
        .nodes_min = situation->nodes_min,
        .nodes_max = MIN(situation->nodes_max, NODES_MAX),
        .hour_budget = situation->hour_budget,
        .watts_max = settings->watts_max > 0 ? settings->watts_max : INFINITY,
    };
    for (size_t type = 0; type < situation->type_count; type++) {
        double ready_in_s = fmax(memory->ready_at_s[type] - situation->now_s, 0);
        problem.stocks[type] = (struct stock){
            .serving = situation->counts[type] - memory->starting[type],
            .starting = memory->starting[type],
            .ready_in_s = fmin(ready_in_s, situation->types[type].startup_s),
        };
    }
    return problem;
}

static int compare_dues(const void *left, const void *right)
{
    double difference =
        ((const struct due *)left)->within_s - ((const struct due *)right)->within_s;
    return (difference > 0) - (difference < 0);
}

static double soonest_start_s(const struct situation *situation)
{
    double soonest_s = INFINITY;
    for (size_t type = 0; type < situation->type_count; type++) {
        soonest_s = fmin(soonest_s, situation->types[type].startup_s);
    }
    return soonest_s;
}

/* Whatever is late or not, the layer must have caught up one deadline after a new node could serve,
 * and stay so until each slower type could. That is one due for each type. */
static void list_catch_ups(const struct settings *settings, const struct situation *situation,
                           double arrival_rate, struct due *dues)
{
    const struct findings *findings = &situation->findings;
    double first_s = soonest_start_s(situation) + settings->deadline_s;
    for (size_t type = 0; type < situation->type_count; type++) {
        double within_s = fmax(first_s, situation->types[type].startup_s);
        double events = findings->backlog + arrival_rate * (within_s - settings->deadline_s);
        dues[type] = (struct due){within_s, events / findings->service_rate};
    }
}

/* Lists the streams' dues that are within reach, and returns their number. */
static size_t list_deadlines(const struct settings *settings, const struct situation *situation,
                             const struct mix_problem *problem, struct due *dues)
{
    const struct findings *findings = &situation->findings;
    for (size_t i = 0; i < findings->demand_count; i++) {
        dues[i] = (struct due){settings->deadline_s - findings->demands[i].waiting_s,
                               findings->demands[i].backlog / findings->service_rate};
    }
    qsort(dues, findings->demand_count, sizeof *dues, compare_dues);

    double soonest_s = soonest_start_s(situation);
    size_t count = 0;
    double work_s = 0;
    for (size_t i = 0; i < findings->demand_count; i++) {
        double within_s = dues[i].within_s;
        work_s += dues[i].work_s;
        if (within_s > soonest_s || mix_work_s(problem, situation->counts, within_s) >= work_s) {
            dues[count++] = (struct due){within_s, work_s};
        }
    }
    return count;
}

/* New nodes take time to start, so those that serve are kept if the limits allow. */
static bool find_keeping_stock(struct mix_problem problem, uint32_t *counts)
{
    problem.keeps_stock = true;
    if (mix_find(&problem, counts)) {
        return true;
    }
    problem.keeps_stock = false;
    return mix_find(&problem, counts);
}

/* The most speed that the limits allow. */
static void find_fastest(struct mix_problem problem, uint32_t *counts)
{
    double reached = 0;
    double beyond = 0;
    for (size_t type = 0; type < problem.type_count; type++) {
        beyond = fmax(beyond, problem.types[type].speed * (problem.nodes_max + 1));
    }
    problem.due_count = 0;
    for (int i = 0; i < BISECTIONS; i++) {
        problem.speed = (reached + beyond) / 2;
        *(mix_find(&problem, counts) ? &reached : &beyond) = problem.speed;
    }
    if (reached == 0) {
        /* Not even min-nodes keeps within the limits, and that many are started in any case. */
        problem.speed = 0;
        problem.nodes_max = MAX(problem.nodes_min, 1);
        problem.hour_budget = problem.watts_max = INFINITY;
        MUST(mix_find(&problem, counts) || problem.nodes_min > NODES_MAX);
    }
}

static const char *grow(struct mix_problem problem, uint32_t *counts)
{
    if (find_keeping_stock(problem, counts)) {
        return "the cheapest mix that meets every deadline in reach";
    }
    problem.due_count = MIN(problem.due_count, problem.type_count);
    if (find_keeping_stock(problem, counts)) {
        return "the limits rule out some deadline, and this mix catches up";
    }
    find_fastest(problem, counts);
    return "the fastest mix within the limits, which is not enough";
}

/* Adds the nodes that the cheapest mix lacks, if the limits leave room for them beside the old. */
static bool begin_swap(struct mix_problem problem, uint32_t *counts)
{
    struct node_type ready[NODE_TYPES_MAX];
    for (size_t type = 0; type < problem.type_count; type++) {
        ready[type] = problem.types[type];
        ready[type].startup_s = problem.stocks[type].ready_in_s = 0;
    }
    problem.types = ready;
    uint32_t both[NODE_TYPES_MAX];
    if (!mix_find(&problem, both)) {
        return false;
    }
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        both[type] = MAX(both[type], counts[type]);
    }
    if (memcmp(both, counts, sizeof both) == 0 || !mix_is_allowed(&problem, both)) {
        return false;
    }
    memcpy(counts, both, sizeof both);
    return true;
}

static const char *economise(struct memory *memory, struct mix_problem problem, uint32_t *counts)
{
    problem.speed = memory->peak_speed;
    memory->is_swapping = !memory->is_swapping && begin_swap(problem, counts);
    if (memory->is_swapping) {
        return "starting nodes for a cheaper mix";
    }
    memory->calm_s = memory->peak_speed = 0;
    return mix_find(&problem, counts) ? "a cheaper mix is enough" : NULL;
}

static const char *choose(const struct settings *settings, struct memory *memory,
                          const struct mix_problem *problem, bool is_late,
                          const struct means *means, const struct situation *situation,
                          uint32_t *counts)
{
    bool will_do = mix_is_enough(problem, counts) && mix_is_allowed(problem, counts);
    if (!will_do || is_late) {
        memory->calm_s = memory->peak_speed = 0;
        memory->is_swapping = false;
        return will_do ? NULL : grow(*problem, counts);
    }
    memory->calm_s += means->length_s;
    memory->peak_speed = fmax(memory->peak_speed, problem->speed);
    if (memory->calm_s + SAMPLE_S / 2 < settings->hold_s ||
        (memory->is_swapping && situation->starting > 0)) {
        return NULL;
    }
    return economise(memory, *problem, counts);
}

static void decide(const void *values, void *state, const struct situation *situation,
                   struct plan *plan)
{
    const struct settings *settings = values;
    const struct findings *findings = &situation->findings;
    struct memory *memory = state;
    follow_starts(memory, situation);
    struct means means;
    if (!period_add(&memory->period, situation, settings->interval_s, &means)) {
        return;
    }
    bool is_timed = findings->service_rate > 0;
    if (!is_timed && (means.arrival_rate > 0 || findings->backlog > 0)) {
        return;
    }
    struct mix_problem problem = pose(settings, memory, situation);
    struct due *dues = must_allocate((problem.type_count + findings->demand_count) * sizeof *dues);
    problem.dues = dues;
    bool is_late = false;
    if (is_timed) {
        list_catch_ups(settings, situation, means.arrival_rate, dues);
        size_t in_reach = list_deadlines(settings, situation, &problem, dues + problem.type_count);
        problem.due_count = problem.type_count + in_reach;
        problem.speed = means.arrival_rate / findings->service_rate / settings->utilisation;
        is_late = in_reach < findings->demand_count;
    }
    const char *cause =
        choose(settings, memory, &problem, is_late, &means, situation, plan->counts);
    free(dues);
    if (memcmp(plan->counts, situation->counts, sizeof plan->counts) != 0) {
        snprintf(plan->reason, sizeof plan->reason, "%s; %.4g events/s, and a backlog of %.0f%s",
                 cause, means.arrival_rate, findings->backlog, is_late ? " that will be late" : "");
    }
}

const struct policy deadline_policy = {
    .name = "deadline",
    .help = "The cheapest mix of node types that clears each backlog by its deadline",
    .parameters = parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .decide = decide,
};
