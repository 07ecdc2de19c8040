#include "bench/elastic/outcome.h"

#include <math.h>

static void moments_add(struct moments *moments, double value)
{
    moments->count++;
    moments->sum += value;
    moments->squares += value * value;
}

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double mean(struct moments moments)
{
    return share(moments.sum, moments.count);
}

static double deviation(struct moments moments)
{
    return sqrt(fmax(0, share(moments.squares, moments.count) - mean(moments) * mean(moments)));
}

void outcome_begin(struct outcome *outcome, const struct options *options,
                   const struct contender *contender, size_t seconds, FILE *schedule)
{
    *outcome = (struct outcome){.options = options,
                                .contender = contender,
                                .schedule = schedule,
                                .outline_s = (seconds + OUTLINE_POINTS - 1) / OUTLINE_POINTS};
    if (schedule != NULL) {
        fputs("second,serving,running\n", schedule);
    }
}

static void add_up(struct second *sum, const struct second *second)
{
    sum->started += second->started;
    sum->stopped += second->stopped;
    sum->busy_s += second->busy_s;
    sum->arrived += second->arrived;
    sum->late += second->late;
    sum->served += second->served;
    sum->waited_s += second->waited_s;
    sum->overdue_s += second->overdue_s;
}

static void close_minute(struct outcome *outcome)
{
    if (outcome->minute.served > 0) {
        moments_add(&outcome->response_s, outcome->minute.waited_s / outcome->minute.served);
    }
    if (outcome->minute_node_seconds > 0) {
        moments_add(&outcome->utilisation, outcome->minute.busy_s / outcome->minute_node_seconds);
    }
    outcome->minute = (struct second){0};
    outcome->minute_node_seconds = 0;
}

static bool keeps_promise(const struct outcome *outcome, const struct second *span)
{
    return span->waited_s <= outcome->options->promise_s * span->served;
}

static void close_interval(struct outcome *outcome)
{
    if (outcome->interval.served > 0) {
        moments_add(&outcome->kept_promise, keeps_promise(outcome, &outcome->interval));
    }
    outcome->interval = (struct second){0};
}

/* Actions are known to the second, so one interval apart may look like a second more. */
static void note_action(struct outcome *outcome, bool is_start)
{
    bool is_first = outcome->total.started + outcome->total.stopped == 0;
    bool is_soon =
        (double)(outcome->seconds - outcome->acted_at) <= outcome->options->interval_s + 1;
    outcome->contradictions += !is_first && is_soon && is_start != outcome->last_action_was_start;
    outcome->last_action_was_start = is_start;
    outcome->acted_at = outcome->seconds;
}

static void settle(struct outcome *outcome)
{
    struct moments *open = &outcome->unsettled_at;
    outcome->adaptation_s.count += open->count;
    outcome->adaptation_s.sum += open->count * (double)outcome->seconds - open->sum;
    *open = (struct moments){0};
}

static void follow_adaptation(struct outcome *outcome, const struct second *second)
{
    const struct headcount *now = &second->nodes;
    if (outcome->seconds > 0 &&
        now->serving + now->starting > outcome->last.serving + outcome->last.starting) {
        moments_add(&outcome->unsettled_at, (double)outcome->seconds);
    }
    if (now->starting == 0 && keeps_promise(outcome, second)) {
        settle(outcome);
    }
    outcome->last = *now;
}

static void trace_outline(struct outcome *outcome, const struct second *second)
{
    struct outline *outline = &outcome->outlines[outcome->seconds / outcome->outline_s];
    outline->capacity =
        MAX(outline->capacity, second->nodes.serving_speed * outcome->options->node_rate);
    outline->load = MAX(outline->load, second->arrived);
    outline->serving = MAX(outline->serving, second->nodes.serving);
    outline->running = MAX(outline->running, second->nodes.running);
    outline->waiting_s = MAX(outline->waiting_s, share(second->waited_s, second->served));
    outline->served += second->served;
    outline->mean_waiting_s +=
        share(second->waited_s - second->served * outline->mean_waiting_s, outline->served);
}

void outcome_add_second(struct outcome *outcome, const struct second *second)
{
    if (outcome->schedule != NULL) {
        fprintf(outcome->schedule, "%zu,%u,%u\n", outcome->seconds, second->nodes.serving,
                second->nodes.running);
    }
    if (second->stopped > 0) {
        note_action(outcome, false);
    }
    if (second->started > 0) {
        note_action(outcome, true);
    }
    follow_adaptation(outcome, second);
    trace_outline(outcome, second);
    add_up(&outcome->total, second);
    add_up(&outcome->minute, second);
    add_up(&outcome->interval, second);
    outcome->node_seconds += second->nodes.running;
    outcome->minute_node_seconds += second->nodes.running;
    outcome->speed_seconds += second->nodes.running_speed;

    if (++outcome->seconds % 60 == 0) {
        close_minute(outcome);
    }
    if (outcome->seconds % (size_t)outcome->options->interval_s == 0) {
        close_interval(outcome);
    }
}

void outcome_add_rental(struct outcome *outcome, const struct node_type *type, double seconds)
{
    double periods = ceil(fmax(seconds, type->billing_minimum_s) / type->billing_s - 1e-9);
    outcome->cost += fmax(periods, 1) * type->billing_s * type->hour_price / 3600;
    moments_add(&outcome->rented_s, seconds);
}

void outcome_end(struct outcome *outcome)
{
    close_minute(outcome);
    close_interval(outcome);
    settle(outcome);
}

struct figures outcome_figures(const struct outcome *outcome)
{
    const struct second *total = &outcome->total;
    double mean_nodes = share(outcome->node_seconds, (double)outcome->seconds);
    double work_s = total->arrived / outcome->options->node_rate;
    return (struct figures){{
        {"node_time", "node time", 3, share(outcome->speed_seconds, work_s),
         "Node seconds paid for, over the trace's work. 1 would be nodes that never idle"},
        {"late_percent", "late %", 2, 100 * share(total->late, total->arrived),
         "Events that waited longer than the promise"},
        [FIGURE_SAVED] = {"saved_percent", "saved %", 1,
                          100 * (1 - mean_nodes / outcome->contender->tuning.nodes_max),
                          "Node time saved, against max-nodes throughout"},
        [FIGURE_QUALITY] = {"qos_percent", "QoS %", 1, 100 * mean(outcome->kept_promise),
                            "Intervals whose mean wait kept the promise"},
        [FIGURE_COST] = {"cost", "cost", 2, outcome->cost,
                         "Each billing period that a node began, at its price"},
        {"response_s", "response s", 2, mean(outcome->response_s),
         "The mean of each minute's mean wait"},
        {"response_sd_s", "sd", 2, deviation(outcome->response_s), "Its standard deviation"},
        {"violation_hours", "violation h", 1, total->overdue_s / 3600,
         "The time by which events passed the promise, summed"},
        {"utilisation_percent", "used %", 1, 100 * mean(outcome->utilisation),
         "The mean of each minute's utilisation of the nodes that are paid for"},
        {"utilisation_sd_percent", "sd", 1, 100 * deviation(outcome->utilisation),
         "Its standard deviation"},
        {"starts", "starts", 0, total->started, "Nodes started"},
        {"stops", "stops", 0, total->stopped, "Nodes stopped"},
        {"adaptation_s", "adapt s", 1, mean(outcome->adaptation_s),
         "The mean time from adding nodes until none is starting and the promise is kept"},
        {"node_minutes", "node min", 1, mean(outcome->rented_s) / 60,
         "The mean time for which a node was rented"},
        {"contradictions", "contrary", 0, (double)outcome->contradictions,
         "Starts within an interval of a stop, and the reverse"},
    }};
}

bool outcome_is_on_frontier(const struct outcome *outcome, const struct outcome *all, size_t count)
{
    double slack = 1e-9 * outcome->cost; /* The same rentals may be summed in another order. */
    for (const struct outcome *other = all; other < all + count; other++) {
        double saving = outcome->cost - other->cost;
        double gain = mean(other->kept_promise) - mean(outcome->kept_promise);
        if (saving >= -slack && gain >= 0 && (saving > slack || gain > 0)) {
            return false;
        }
    }
    return true;
}
