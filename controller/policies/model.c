/* The default policy sizes the layer for the load that it expects one start-up time from now.
 *
 *     steady = forecast x (1 + headroom) / (0.95 x service rate)     held for a while
 *     wanted = steady + nodes that drain the backlog expected by then
 *
 * It does not look at utilisation, so a node that is busy loading filters is no reason to grow. */
#include <math.h>

#include "controller/policies/period.h"

#define TARGET_UTILISATION 0.95
#define HEADROOM_ERRORS 0.3 /* In root mean square errors of the forecast. */
#define DRAIN_S 5.0
#define DRAINED_S 0.25 /* With more work than this waiting, it does not shrink. */
#define HOLD_S 15.0
#define RECENT_S 0.9      /* A second, give or take half a sample. */
#define LEVEL_S 4.0       /* The level is a mean over so long... */
#define LEVEL_EVENTS 50.0 /* ...and over at least so many events. */
#define TREND_S 60.0
#define SCATTER_S 30.0
#define ERROR_S 120.0

/* A jump is a change by a share of the level, which also stands out from the usual scatter. */
#define JUMP_LEAST 0.35
#define JUMP_MOST 1.5
#define JUMP_DEVIATIONS 4.0

/* Surges that come within so many start-up times of each other keep their nodes in between. */
#define RECURRENCE_STARTUPS 5.0
#define RECURRENCE_SLACK 1.25

enum {
    RECENT_SAMPLES = 1000 / SAMPLE_EVERY_MS,
    OPEN_FORECASTS = 8
};

struct forecast {
    double due_s; /* 0 if there is none. */
    double rate;
};

/* A mean that forgets. Until it is as old as its span, all that it has seen counts alike. */
struct mean {
    double value;
    double age_s;
};

struct filter {
    double events[RECENT_SAMPLES];
    double seconds[RECENT_SAMPLES];
    size_t samples;

    struct mean level;
    double trend;        /* In events a second, each second. */
    double settling_s;   /* After a jump, until the recent samples are all of the new load. */
    struct mean scatter; /* These two are squares of shares of the level. */
    struct mean error;

    struct forecast open[OPEN_FORECASTS];
    size_t next_open;
    double forecast_at_s;
};

struct memory {
    struct filter filter;
    double surged_at_s; /* 0 before the first. */
    double surge_gap_s;
    uint32_t held;
    double needed_at_s[NODES_MAX + 1]; /* When each size was last needed. */
    double grew_at_s;  /* When the first of the nodes that are starting was asked for. */
    double keeps_to_s; /* A backlog reads as 0 while its stream is moved onto new nodes. */
    double drain_nodes;
};

static void mean_add(struct mean *mean, double value, double seconds, double span_s)
{
    mean->age_s += seconds;
    mean->value += (value - mean->value) * MIN(1, seconds / MIN(mean->age_s, span_s));
}

static double startup_s(const struct situation *situation)
{
    return situation->types[0].startup_s;
}

/* Changes are measured against this, so that those far below one node's work do not count. */
static double scale_of(double rate, const struct situation *situation)
{
    return MAX(rate, situation->findings.service_rate);
}

/* Takes in the sample, and gives the rate over the last second. */
static double recent_rate(struct filter *filter, const struct situation *situation)
{
    size_t slot = filter->samples++ % RECENT_SAMPLES;
    filter->events[slot] = situation->findings.arrival_rate * situation->interval_s;
    filter->seconds[slot] = situation->interval_s;
    double events = 0;
    double seconds = 0;
    for (size_t age = 0; age < RECENT_SAMPLES && seconds < RECENT_S; age++) {
        size_t at = (slot + RECENT_SAMPLES - age) % RECENT_SAMPLES;
        events += filter->events[at];
        seconds += filter->seconds[at];
    }
    return events / seconds;
}

static bool is_jump(struct filter *filter, double recent, const struct situation *situation)
{
    double scale = scale_of(filter->level.value, situation);
    double usual = JUMP_DEVIATIONS * sqrt(filter->scatter.value);
    double bound = MIN(MAX(usual, JUMP_LEAST), JUMP_MOST);
    double change = fabs(recent - filter->level.value);
    double share = MIN(change / scale, bound);
    mean_add(&filter->scatter, share * share, situation->interval_s, SCATTER_S);

    /* Of a few events a second, chance alone makes large shares. */
    return change > bound * scale && change > JUMP_DEVIATIONS * sqrt(MAX(scale, 1));
}

static void restart(struct filter *filter)
{
    filter->settling_s = RECENT_S;
    filter->trend = 0;
    memset(filter->open, 0, sizeof filter->open);
}

/* Returns whether the load has jumped up. */
static bool follow_load(struct filter *filter, const struct situation *situation)
{
    double interval_s = situation->interval_s;
    double recent = recent_rate(filter, situation);
    double before = filter->level.value;
    bool is_first = filter->samples == 1;
    bool has_jumped = !is_first && filter->settling_s <= 0 && is_jump(filter, recent, situation);
    if (is_first || has_jumped) {
        restart(filter);
    }
    if (filter->settling_s > 0) {
        filter->settling_s -= interval_s;
        filter->level = (struct mean){recent, RECENT_S};
        return has_jumped && recent > before;
    }
    double span_s = MAX(LEVEL_S, LEVEL_EVENTS / scale_of(before, situation));
    mean_add(&filter->level, situation->findings.arrival_rate, interval_s, span_s);
    double trend_s = MAX(TREND_S, 3 * MAX(startup_s(situation), span_s));
    filter->trend +=
        (filter->level.value - before - filter->trend * interval_s) / MAX(trend_s, interval_s);
    return false;
}

/* Keeps a few forecasts open, and learns from each when its time has come. */
static void check_forecasts(struct filter *filter, double rate, const struct situation *situation)
{
    double horizon_s = MAX(startup_s(situation), LEVEL_S);
    double since_s = situation->now_s - filter->forecast_at_s;
    struct forecast *oldest = &filter->open[filter->next_open];
    if (filter->settling_s > 0 || since_s < horizon_s / OPEN_FORECASTS ||
        situation->now_s < oldest->due_s) {
        return;
    }
    if (oldest->due_s > 0) {
        double miss = fabs(filter->level.value - oldest->rate) / scale_of(oldest->rate, situation);
        miss = MIN(miss, JUMP_LEAST);
        mean_add(&filter->error, miss * miss, since_s, MAX(ERROR_S, 5 * horizon_s));
    }
    *oldest = (struct forecast){situation->now_s + horizon_s, rate};
    filter->next_open = (filter->next_open + 1) % OPEN_FORECASTS;
    filter->forecast_at_s = situation->now_s;
}

static void note_surge(struct memory *memory, const struct situation *situation)
{
    double gap_s = situation->now_s - memory->surged_at_s;
    if (memory->surged_at_s == 0 || gap_s > RECURRENCE_STARTUPS * startup_s(situation)) {
        memory->surge_gap_s = 0;
    } else {
        memory->surge_gap_s = MAX(memory->surge_gap_s, gap_s);
    }
    memory->surged_at_s = situation->now_s;
}

/* Until new nodes can serve. It is negative while they are overdue. */
static double start_left_s(const struct memory *memory, const struct situation *situation)
{
    double spent_s = situation->starting > 0 ? situation->now_s - memory->grew_at_s : 0;
    return startup_s(situation) - spent_s;
}

/* The most nodes that were needed within the hold, which begins once they can be serving. */
static uint32_t hold(struct memory *memory, double nodes, const struct situation *situation)
{
    double now_s = situation->now_s;
    uint32_t needed = (uint32_t)MIN(ceil(nodes), MIN(situation->nodes_max, NODES_MAX));
    bool must_wait = needed > working_nodes(situation);
    double from_s = now_s + (must_wait ? MAX(start_left_s(memory, situation), 0) : 0);
    memory->needed_at_s[needed] = MAX(memory->needed_at_s[needed], from_s);
    memory->held = MAX(memory->held, needed);

    double hold_s = MAX(HOLD_S, startup_s(situation));
    bool awaits_surge = now_s < memory->surged_at_s + RECURRENCE_SLACK * memory->surge_gap_s;
    if (awaits_surge) {
        hold_s = MAX(hold_s, RECURRENCE_SLACK * memory->surge_gap_s);
    }
    while (memory->held > needed && (memory->needed_at_s[memory->held] == 0 ||
                                     now_s - memory->needed_at_s[memory->held] > hold_s)) {
        memory->held--;
    }
    return memory->held;
}

/* For the backlog that will have built up when new nodes can serve. */
static double nodes_to_drain(struct memory *memory, const struct situation *situation)
{
    const struct findings *findings = &situation->findings;
    double wait_s = start_left_s(memory, situation);
    double capacity = working_nodes(situation) * findings->service_rate;
    double backlog = findings->backlog + (memory->filter.level.value - capacity) * MAX(wait_s, 0);

    /* A node that is slow to start, or to serve an event, is not worth buying for a moment. */
    double drain_s = MAX(DRAIN_S, MAX(startup_s(situation) / 2, DRAIN_S / findings->service_rate));
    double nodes = MAX(backlog, 0) / drain_s / findings->service_rate;

    /* While starts are overdue the backlog grows, but further nodes would be as slow to come. */
    memory->drain_nodes = wait_s < 0 ? MIN(nodes, memory->drain_nodes) : nodes;
    return memory->drain_nodes;
}

static void size_for_load(struct memory *memory, const struct situation *situation,
                          struct plan *plan)
{
    const struct findings *findings = &situation->findings;
    struct filter *filter = &memory->filter;
    if (follow_load(filter, situation)) {
        note_surge(memory, situation);
    }
    double forecast = filter->level.value + MAX(filter->trend, 0) * startup_s(situation);
    check_forecasts(filter, forecast, situation);
    double headroom = HEADROOM_ERRORS * sqrt(filter->error.value);
    double steady = forecast * (1 + headroom) / (TARGET_UTILISATION * findings->service_rate);
    double drain = nodes_to_drain(memory, situation);
    uint32_t size = situation_size(situation);

    /* What was needed and refused is not asked for once the need is over. */
    uint32_t held = hold(memory, steady, situation);
    double wanted = MAX(ceil(steady + drain), MIN(held, size));
    wanted = MIN(MAX(wanted, situation->nodes_min), situation->nodes_max);

    bool is_draining = findings->backlog > DRAINED_S * size * findings->service_rate ||
                       situation->now_s < memory->keeps_to_s;
    if (wanted == size || (wanted < size && is_draining)) {
        return;
    }
    if (wanted > size) {
        memory->grew_at_s = situation->starting == 0 ? situation->now_s : memory->grew_at_s;
        memory->keeps_to_s = situation->now_s + DRAIN_S;
    }
    plan_size(plan, wanted,
              "%.4g events/s expected in %.3gs, with %.0f%% headroom, at %.4g a node; %.1f nodes "
              "for a backlog of %.0f",
              forecast, startup_s(situation), 100 * headroom, findings->service_rate, drain,
              findings->backlog);
}

static void decide(const void *settings, void *state, const struct situation *situation,
                   struct plan *plan)
{
    (void)settings;
    struct memory *memory = state;
    const struct findings *findings = &situation->findings;
    bool is_timed = findings->service_rate > 0;
    bool has_load = findings->arrival_rate > 0 || findings->backlog > 0;
    uint32_t size = situation_size(situation);

    /* The nodes that are there stand in for a need that cannot be known. */
    bool is_first = memory->held == 0 && memory->filter.samples == 0;
    if (is_first || findings->silent_nodes > 0 || (has_load && !is_timed)) {
        hold(memory, size, situation);
    }
    if (is_timed) {
        size_for_load(memory, situation, plan);
        return;
    }
    uint32_t held = hold(memory, 1, situation);
    if (held < size) {
        plan_size(plan, held, "no events have come");
    }
}

static const struct parameter parameters[] = {{0}};

const struct policy model_policy = {
    .name = "model",
    .help = "Forecasts the load over the start-up time, and drains the backlog. Needs no tuning",
    .parameters = parameters,
    .memory_bytes = sizeof(struct memory),
    .decide = decide,
};
