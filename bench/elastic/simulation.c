#include "bench/elastic/simulation.h"

#include <math.h>

#include "bench/elastic/cloud.h"
#include "bench/elastic/monitor.h"
#include "proto/base/must.h"

enum {
    SHORT_TRACE_S = 2 * 24 * 3600
};

struct simulation {
    const struct trace *trace;
    const struct options *options;
    const struct contender *contender;
    struct cloud cloud;
    struct headcount nodes;
    struct queue queue;
    struct monitor monitor;
    struct scaler *scaler;
    bool owes_keeping;
    ARRAY(struct presence) presences;
};

static void keep(void *host, struct bytes record)
{
    (void)record;
    ((struct simulation *)host)->owes_keeping = true;
}

static void set_duty(void *host, const char *name, enum duty duty)
{
    cloud_set_duty(&((struct simulation *)host)->cloud, name, duty);
}

static void notify(void *host, enum severity severity, const char *text)
{
    (void)severity;
    const struct simulation *simulation = host;
    if (simulation->options->wants_history) {
        fprintf(stderr, "%s: %.1f s: %s\n", simulation->contender->label,
                (double)simulation->cloud.now.steady_ms / 1000, text);
    }
}

/* The sequencers are as few as may be, started by hand, and idle. */
static void call_roll(struct simulation *simulation)
{
    const struct cloud *cloud = &simulation->cloud;
    uint32_t sequencers = simulation->contender->tuning.nodes_min;
    MUST(ARRAY_RESERVE(&simulation->presences, cloud->nodes.count + sequencers));
    struct presence *next = simulation->presences.items;
    double load = simulation->monitor.findings[LAYER_MATCHERS].utilisation;
    for (size_t i = 0; i < cloud->nodes.count; i++) {
        const struct cloud_node *node = &cloud->nodes.items[i];
        bool serves = node->duty == DUTY_SERVE;
        if (cloud_is_up(cloud, node)) {
            *next++ = (struct presence){.name = node->name,
                                        .layers[LAYER_MATCHERS] = true,
                                        .duty = node->duty,
                                        .is_ready = true,
                                        .has_work = serves,
                                        .load = serves ? load : 0};
        }
    }
    for (uint32_t i = 0; i < sequencers; i++) {
        *next++ = (struct presence){.name = "", .layers[LAYER_SEQUENCERS] = true, .is_ready = true};
    }
    simulation->presences.count = (size_t)(next - simulation->presences.items);
}

static void step_scaler(struct simulation *simulation)
{
    call_roll(simulation);
    scaler_step(simulation->scaler, simulation->monitor.findings, simulation->presences.items,
                simulation->presences.count, simulation->cloud.now);
    while (cloud_answer(&simulation->cloud, simulation->scaler) || simulation->owes_keeping) {
        if (simulation->owes_keeping) {
            simulation->owes_keeping = false;
            scaler_kept(simulation->scaler, true);
        }
    }
    simulation->nodes = cloud_count(&simulation->cloud);
}

static void add_waits(struct second *second, struct queue_step step, const struct options *options)
{
    second->served += step.served;
    second->waited_s += step.served * step.waiting_s;
    second->overdue_s += step.served * MAX(step.waiting_s - options->promise_s, 0);
}

static void advance(struct simulation *simulation, uint64_t period_ms, struct second *second)
{
    const struct options *options = simulation->options;
    struct moment *now = &simulation->cloud.now;
    struct headcount nodes = simulation->nodes;
    struct queue_step step =
        queue_advance(&simulation->queue, simulation->trace, (double)now->steady_ms / 1000,
                      (double)period_ms / 1000, nodes.serving_speed * options->node_rate);
    add_waits(second, step, options);
    second->busy_s += step.served > 0
                          ? step.served / options->node_rate * nodes.serving / nodes.serving_speed
                          : 0;

    now->steady_ms += period_ms;
    now->unix_ms += period_ms;
    monitor_observe(&simulation->monitor, &(struct observation){now->steady_ms, period_ms, step,
                                                                simulation->queue.backlog, nodes});
    step_scaler(simulation);
}

/* Lateness is judged from the schedule alone, by whole seconds, as bench/elasticity.py does it. */
static void play(struct simulation *simulation, struct outcome *outcome)
{
    const struct options *options = simulation->options;
    bool is_long = options->sample == SAMPLE_AUTO && simulation->trace->seconds > SHORT_TRACE_S;
    uint64_t period_ms = is_long || options->sample == SAMPLE_SECONDS ? 1000 : SAMPLE_EVERY_MS;
    double backlog = 0;
    for (size_t at = 0; at < simulation->trace->seconds; at++) {
        struct second second = {.nodes = simulation->nodes,
                                .arrived = trace_rate(simulation->trace, at)};
        for (uint64_t done_ms = 0; done_ms < 1000; done_ms += period_ms) {
            advance(simulation, period_ms, &second);
        }
        second.started = simulation->cloud.started;
        second.stopped = simulation->cloud.stopped;
        simulation->cloud.started = simulation->cloud.stopped = 0;

        struct headcount next = simulation->nodes;
        if (at + 1 == simulation->trace->seconds) {
            next = second.nodes;
            add_waits(&second,
                      queue_finish(&simulation->queue, simulation->trace,
                                   next.serving_speed * options->node_rate),
                      options);
        }
        backlog =
            MAX(0, backlog + second.arrived - second.nodes.serving_speed * options->node_rate);
        double in_time = next.serving_speed * options->node_rate * options->promise_s;
        second.late = MIN(second.arrived, MAX(0, backlog - in_time));
        outcome_add_second(outcome, &second);
    }
}

enum status simulation_run(const struct trace *trace, struct outcome *outcome, struct error *error)
{
    struct simulation simulation = {
        .trace = trace,
        .options = outcome->options,
        .contender = outcome->contender,
        .cloud = {.outcome = outcome, .now = {.unix_ms = 1000 * trace->unix_s}},
        .monitor = monitor_open(outcome->options->node_rate)};
    const struct tuning *tuning = &outcome->contender->tuning;
    struct scaler_config config = {
        .tuning = tuning,
        .driver = {.submit = cloud_submit, .host = &simulation.cloud, .name = "simulated"},
        .keep = keep,
        .set_duty = set_duty,
        .notify = notify,
        .host = &simulation};
    enum status status = scaler_new(&config, &simulation.scaler, error);
    if (status == STATUS_OK) {
        cloud_populate(&simulation.cloud,
                       options_initial_size(outcome->options, tuning, trace_rate(trace, 0)));
        step_scaler(&simulation); /* It adopts the nodes that it finds. */
        status = scaler_pin(simulation.scaler, LAYER_SEQUENCERS, tuning->nodes_min, error);
    }
    if (status == STATUS_OK) {
        play(&simulation, outcome);
    }
    scaler_free(simulation.scaler);
    cloud_close(&simulation.cloud);
    monitor_close(&simulation.monitor);
    ARRAY_RELEASE(&simulation.presences);
    return status;
}
