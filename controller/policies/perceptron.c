/* PerfEnforce's online learning, without and with a control buffer. A linear model predicts the
 * next query's ratio at each size:
 *
 *     ratio = (w0 x arrivals + w1 x backlog) / size + w2
 *
 * Arrivals and backlog are measured in the nodes that would serve them within the promise, so the
 * weights mean the same at any rate. They begin at 1, 1 and 0, which is right for an ideal queue.
 */
#include <math.h>

#include "controller/policies/query.h"

#define FEATURE_MAX (10.0 * NODES_MAX)

enum {
    ARRIVALS,
    BACKLOG,
    BIAS,
    FEATURE_COUNT
};

/* However it is misled, work takes time, and no work keeps the promise. */
static const double first_weights[FEATURE_COUNT] = {1, 1, 0};
static const double least_weights[FEATURE_COUNT] = {0.1, 0.1, -0.5};
static const double most_weights[FEATURE_COUNT] = {10, 10, 0.5};

struct settings {
    struct query_settings query;
    double learning_rate;
    double kp; /* These two are set only where there is a buffer. */
    uint32_t window;
};

#define LEARNING_RATE                                                                              \
    SETTING("learning-rate", NUMBER, learning_rate, "0.01", 0, 1,                                  \
            "The share of an error that one query corrects, at most")

static const struct parameter plain_parameters[] = {QUERY_SETTINGS, LEARNING_RATE, {0}};

static const struct parameter buffer_parameters[] = {
    QUERY_SETTINGS,
    LEARNING_RATE,
    SETTING("kp", NUMBER, kp, "1", 0, 100, "The gain of the buffer"),
    SETTING("window", COUNT, window, "3", 1, QUERY_WINDOW_MAX,
            "The queries whose errors make the buffer"),
    {0},
};

struct memory {
    struct period period;
    bool has_begun;
    bool has_predicted;
    double arrivals; /* These two were predicted from, for the query that is running. */
    double backlog;
    double weights[FEATURE_COUNT];
    struct query_window shortfalls;
};

/* The step is divided by the features' length, so no load is large enough to make it diverge. */
static void learn(const struct settings *settings, struct memory *memory, const struct query *query)
{
    double features[FEATURE_COUNT] = {memory->arrivals / query->size, memory->backlog / query->size,
                                      1};
    double error = query->ratio;
    double squares = 0;
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        error -= memory->weights[i] * features[i];
        squares += features[i] * features[i];
    }
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        double weight =
            memory->weights[i] + settings->learning_rate * error * features[i] / squares;
        memory->weights[i] = fmin(fmax(weight, least_weights[i]), most_weights[i]);
    }
    bool was_short = error > 0 && query->ratio > 0;
    query_window_add(&memory->shortfalls, was_short ? fmin(error / query->ratio, 1) : 0);
}

static double in_nodes(double events, const struct settings *settings,
                       const struct findings *findings)
{
    return events > 0
               ? fmin(events / findings->service_rate / settings->query.promise_s, FEATURE_MAX)
               : 0;
}

static void predict(const struct settings *settings, const struct memory *memory, double buffer,
                    const struct situation *situation, struct plan *plan)
{
    double fixed = (1 + buffer) * memory->weights[BIAS];
    double shared = (1 + buffer) * (memory->weights[ARRIVALS] * memory->arrivals +
                                    memory->weights[BACKLOG] * memory->backlog);
    struct tiers tiers = tiers_within(settings->query.tiers, situation);
    uint32_t size = query_closest_tier(&tiers, fixed, shared);
    if (size != situation_size(situation)) {
        plan_size(
            plan, size,
            "latency is predicted to be %.2f of the promise at %u nodes, with a buffer of %.0f%%",
            fixed + shared / size, size, 100 * buffer);
    }
}

/* Takes a sample. Returns whether a query has ended, and the next one's features are known. */
static bool observe(const struct settings *settings, struct memory *memory,
                    const struct situation *situation)
{
    const struct findings *findings = &situation->findings;
    if (!memory->has_begun) {
        memory->has_begun = true;
        memcpy(memory->weights, first_weights, sizeof first_weights);
    }
    struct query query;
    if (!query_ends(&settings->query, &memory->period, situation, &query)) {
        return false;
    }
    if (memory->has_predicted) {
        learn(settings, memory, &query);
    }
    bool has_load = query.arrival_rate > 0 || findings->backlog > 0;
    memory->has_predicted = findings->service_rate > 0 || !has_load;
    if (memory->has_predicted) {
        memory->arrivals =
            in_nodes(query.arrival_rate * settings->query.interval_s, settings, findings);
        memory->backlog = in_nodes(findings->backlog, settings, findings);
    }
    return memory->has_predicted;
}

static void decide_plainly(const void *settings, void *memory, const struct situation *situation,
                           struct plan *plan)
{
    if (observe(settings, memory, situation)) {
        predict(settings, memory, 0, situation, plan);
    }
}

/* Equation 5. */
static void decide_with_buffer(const void *values, void *state, const struct situation *situation,
                               struct plan *plan)
{
    const struct settings *settings = values;
    struct memory *memory = state;
    if (observe(settings, memory, situation)) {
        double buffer = settings->kp * query_window_mean(&memory->shortfalls, settings->window);
        predict(settings, memory, buffer, situation, plan);
    }
}

const struct policy perceptron_policy = {
    .name = "perceptron",
    .help = "Keep latency near the promise, by predicting it with a model that learns online",
    .parameters = plain_parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = query_check,
    .decide = decide_plainly,
};

const struct policy perceptron_buffer_policy = {
    .name = "perceptron-buffer",
    .help = "As perceptron, with a margin for predictions that were lately too low",
    .parameters = buffer_parameters,
    .settings_bytes = sizeof(struct settings),
    .memory_bytes = sizeof(struct memory),
    .check = query_check,
    .decide = decide_with_buffer,
};
