#include "tests/unit/policies/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "controller/policies/policies.h"
#include "controller/policies/setting.h"
#include "proto/base/must.h"

static enum status configure(const struct policy *policy, const char *text, void *settings,
                             struct error *error)
{
    parameters_reset(policy->parameters, settings);
    char name[64];
    char value[PARAMETER_TEXT_BYTES];
    int used = 0;
    for (; sscanf(text, " %63[^=]=%1023s%n", name, value, &used) == 2; text += used) {
        const struct parameter *parameter = parameter_find(policy->parameters, name);
        assert_non_null(parameter);
        assert_ok(parameter_set(parameter, value, settings, error));
    }
    assert_string_equal(text, "");
    return policy->check != NULL ? policy->check(settings, error) : STATUS_OK;
}

struct trial *trial_new(const char *policy, const char *settings, uint32_t nodes)
{
    struct trial *trial = must_allocate(sizeof *trial);
    struct error error;
    assert_ok(policies_find(policy, &trial->policy, &error));
    trial->settings = must_allocate(trial->policy->settings_bytes + 1);
    trial->memory = must_allocate(trial->policy->memory_bytes + 1);
    if (configure(trial->policy, settings, trial->settings, &error) != STATUS_OK) {
        fail_msg("%s", error.message);
    }
    trial->node_rate = TRIAL_NODE_RATE;
    trial->types[0] = (struct node_type){.name = "node", .speed = 1, .hour_price = 1};
    trial->situation = (struct situation){
        .interval_s = SAMPLE_S,
        .serving = nodes,
        .counts = {nodes},
        .types = trial->types,
        .type_count = 1,
        .hour_budget = INFINITY,
        .nodes_min = 1,
        .nodes_max = 32,
    };
    return trial;
}

void trial_free(struct trial *trial)
{
    free(trial->settings);
    free(trial->memory);
    free(trial);
}

void assert_refused(const char *policy, const char *settings, const char *part_of_message)
{
    struct trial *trial = trial_new(policy, "", 1);
    struct error error;
    assert_int_equal(configure(trial->policy, settings, trial->settings, &error), STATUS_INVALID);
    assert_contains(error.message, part_of_message);
    trial_free(trial);
}

/* Returns the speed of those that serve. */
static double count_nodes(struct trial *trial)
{
    struct situation *situation = &trial->situation;
    situation->serving = situation->starting = 0;
    double speed = 0;
    for (size_t type = 0; type < situation->type_count; type++) {
        for (uint32_t i = 0; i < situation->counts[type]; i++) {
            bool is_ready = trial->ready_at[type][i] <= trial->sample;
            situation->serving += is_ready;
            situation->starting += !is_ready;
            speed += is_ready * trial->types[type].speed;
        }
    }
    return speed;
}

static void carry_out(struct trial *trial, struct plan *plan)
{
    struct situation *situation = &trial->situation;
    uint32_t allowed = MIN(MAX(trial->asked, situation->nodes_min), situation->nodes_max);
    if (allowed != trial->asked) {
        plan_size(plan, allowed, "a limit");
    }
    trial->changes += memcmp(plan->counts, situation->counts, sizeof plan->counts) != 0;
    for (size_t type = 0; type < situation->type_count; type++) {
        for (uint32_t i = situation->counts[type]; i < plan->counts[type]; i++) {
            trial->ready_at[type][i] =
                trial->sample + (uint64_t)round(trial->types[type].startup_s / SAMPLE_S);
        }
        situation->counts[type] = plan->counts[type];
    }
}

static void decide(struct trial *trial, struct findings findings)
{
    struct situation *situation = &trial->situation;
    situation->now_s = (double)++trial->sample * SAMPLE_S;
    situation->unix_s += SAMPLE_S;
    situation->findings = findings;
    situation->findings.useful_nodes = NODES_MAX;
    struct plan plan = {0};
    memcpy(plan.counts, situation->counts, sizeof plan.counts);
    trial->policy->decide(trial->settings, trial->memory, situation, &plan);

    trial->asked = 0;
    for (size_t type = 0; type < NODE_TYPES_MAX; type++) {
        assert_in_range(plan.counts[type], 0, type < situation->type_count ? NODES_MAX : 0);
        trial->asked += plan.counts[type];
    }
    if (memcmp(plan.counts, situation->counts, sizeof plan.counts) != 0) {
        assert_string_not_equal(plan.reason, "");
        assert_null(strstr(plan.reason, "nan"));
        memcpy(trial->reason, plan.reason, sizeof plan.reason);
    }
    if (!trial->is_pinned) {
        carry_out(trial, &plan);
    }
}

uint32_t trial_show(struct trial *trial, double seconds, struct findings findings)
{
    for (long left = lround(seconds / SAMPLE_S); left > 0; left--) {
        count_nodes(trial);
        decide(trial, findings);
    }
    count_nodes(trial);
    return situation_size(&trial->situation);
}

uint32_t trial_load(struct trial *trial, double seconds, double arrival_rate)
{
    for (long left = lround(seconds / SAMPLE_S); left > 0; left--) {
        double capacity = count_nodes(trial) * trial->node_rate;
        double arrivals = arrival_rate * SAMPLE_S;
        double served = fmin(trial->backlog + arrivals, capacity * SAMPLE_S);
        trial->backlog += arrivals - served;
        trial->events += arrivals;
        trial->late_events += trial->backlog > capacity ? arrivals : 0;

        double waiting_s = trial->backlog / fmax(arrival_rate, fmax(capacity, 1));
        struct demand demand = {arrival_rate, trial->backlog, waiting_s};
        decide(trial, (struct findings){
                          .arrival_rate = arrival_rate,
                          .served_rate = served / SAMPLE_S,
                          .service_rate = trial->events > 0 ? trial->node_rate : 0,
                          .utilisation = capacity > 0 ? served / SAMPLE_S / capacity : 0,
                          .backlog = trial->backlog,
                          .waiting_s = waiting_s,
                          .demands = &demand,
                          .demand_count = 1,
                      });
    }
    return trial_show(trial, 0, (struct findings){0});
}
