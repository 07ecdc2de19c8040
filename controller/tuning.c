#include "controller/tuning.h"

#include <stdio.h>

#include "controller/node_types.h"
#include "controller/policies/policies.h"
#include "proto/base/must.h"

#define FIELD(name) offsetof(struct tuning, name)

const struct parameter tuning_parameters[] = {
    {"policy", PARAMETER_TEXT, FIELD(policy_name), "",
     .help = "What decides how many nodes a layer has; model unless one is named"},
    {"policy-settings", PARAMETER_TEXT, FIELD(policy_settings_text), "",
     .help = "The policy's own settings, as NAME=VALUE pairs with spaces between them"},
    {"min-nodes", PARAMETER_COUNT, FIELD(nodes_min), "1", 1, NODES_MAX,
     .help = "The fewest nodes in a layer, with those started by hand"},
    {"max-nodes", PARAMETER_COUNT, FIELD(nodes_max), "0", 0, NODES_MAX,
     .help = "The most nodes in a layer, with those started by hand; 0 suits the driver"},
    {"budget", PARAMETER_NUMBER, FIELD(hour_budget), "0", 0, 1e12,
     .help = "What the driver's nodes of both layers may cost an hour; 0 is no limit"},
    {"price", PARAMETER_NUMBER, FIELD(usual_type.hour_price), "1", 0, 1e9,
     .help = "What a node costs an hour, in any currency"},
    {"billing", PARAMETER_DURATION, FIELD(usual_type.billing_s), "1s", 0.001, BILLING_S_MAX,
     .help = "The billing period: each one that is begun is paid for"},
    {"billing-minimum", PARAMETER_DURATION, FIELD(usual_type.billing_minimum_s), "0s", 0,
     BILLING_S_MAX, .help = "The least time that a node is paid for"},
    {"node-types", PARAMETER_TEXT, FIELD(types_text), "",
     .help = "Kinds of node, such as small:price=0.02:watts=40,large:speed=4:billing=1h"},
    {"quarantine", PARAMETER_CHOICE, FIELD(quarantine), "on", .choices = "on|off",
     .help = "Whether a surplus node is kept while it is paid for, or released at once"},
    {"quarantined", PARAMETER_CHOICE, FIELD(quarantined), "serve", .choices = "serve|idle",
     .help = "What a node does in quarantine"},
    {"surplus", PARAMETER_CHOICE, FIELD(surplus), "cost-aware",
     .choices = "cost-aware|load-aware|first-up|last-up",
     .help = "Which node goes when a layer shrinks"},
    {"startup", PARAMETER_DURATION, FIELD(usual_type.startup_s), "10s", 0, STARTUP_S_MAX,
     .help = "How long a node takes to start, until real starts have been timed"},
    {"startup-timeout", PARAMETER_DURATION, FIELD(startup_timeout_s), "5m", 1, STARTUP_S_MAX,
     .help = "How long a node may take to start before it is stopped and replaced"},
    {"node-prefix", PARAMETER_TEXT, FIELD(node_prefix), "seula",
     .help = "The start of the driver's nodes' names, as in seula-matcher-0"},
    {0},
};

static enum status choose_policy(struct tuning *tuning, struct error *error)
{
    tuning->policy = policies[0];
    if (tuning->policy_name[0] != '\0' &&
        policies_find(tuning->policy_name, &tuning->policy, error) != STATUS_OK) {
        error_prefix(error, "policy: ");
        return STATUS_INVALID;
    }
    MUST(tuning->policy->settings_bytes <= sizeof tuning->policy_settings);
    snprintf(tuning->policy_name, sizeof tuning->policy_name, "%s", tuning->policy->name);
    return STATUS_OK;
}

const struct parameter *tuning_policy_parameters(const struct tuning *tuning)
{
    static const struct parameter none = {0};
    return tuning->policy->parameters != NULL ? tuning->policy->parameters : &none;
}

static enum status check_names(const struct tuning *tuning, const char *const *changes,
                               size_t count, struct error *error)
{
    const struct parameter *own = tuning_policy_parameters(tuning);
    for (size_t i = 0; i < count; i++) {
        if (parameter_of_pair(tuning_parameters, changes[i]) == NULL &&
            parameter_of_pair(own, changes[i]) == NULL) {
            struct buffer names = {0};
            parameters_list(tuning_parameters, &names);
            parameters_list(own, &names);
            error_set(error, STATUS_INVALID,
                      "'%.*s' is not a setting under policy %s; use NAME=VALUE with one of %s",
                      (int)MIN(strcspn(changes[i], "="), 64), changes[i], tuning->policy->name,
                      buffer_text(&names));
            buffer_release(&names);
            return STATUS_INVALID;
        }
    }
    return STATUS_OK;
}

/* `changes` go over the text, but for those that name a general setting. */
static enum status settle_policy(struct tuning *tuning, const char *const *changes, size_t count,
                                 struct error *error)
{
    const struct policy *policy = tuning->policy;
    const struct parameter *table = tuning_policy_parameters(tuning);
    memset(tuning->policy_settings, 0, sizeof tuning->policy_settings);
    parameters_reset(table, tuning->policy_settings);

    enum status status = STATUS_OK;
    char text[PARAMETER_TEXT_BYTES];
    memcpy(text, tuning->policy_settings_text, sizeof text);
    for (char *rest = text; rest != NULL && status == STATUS_OK;) {
        const char *pair = strsep(&rest, " \t\r\n");
        if (pair[0] != '\0') {
            status = parameters_assign(table, pair, tuning->policy_settings, error);
        }
    }
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        if (parameter_of_pair(tuning_parameters, changes[i]) == NULL) {
            status = parameters_assign(table, changes[i], tuning->policy_settings, error);
        }
    }
    if (status == STATUS_OK && policy->check != NULL) {
        status = policy->check(tuning->policy_settings, error);
    }
    if (status != STATUS_OK) {
        error_prefix(error, "policy %s: ", policy->name);
    }
    return status;
}

static enum status settle_types(struct tuning *tuning, struct error *error)
{
    if (node_types_parse(tuning->types_text, &tuning->usual_type, tuning->types,
                         &tuning->type_count, error) != STATUS_OK) {
        error_prefix(error, "node-types: ");
        return STATUS_INVALID;
    }
    for (size_t i = 0; i < tuning->type_count; i++) {
        if (tuning->types[i].startup_s > tuning->startup_timeout_s) {
            return FAIL(error, STATUS_INVALID,
                        "startup is %gs but startup-timeout is %gs, so no node could come up; "
                        "raise startup-timeout",
                        tuning->types[i].startup_s, tuning->startup_timeout_s);
        }
    }
    if (tuning->hour_budget > 0 && tuning->hour_budget < tuning->types[0].hour_price) {
        return FAIL(error, STATUS_INVALID,
                    "budget is %g an hour but one node's price is %g; raise budget, or set price",
                    tuning->hour_budget, tuning->types[0].hour_price);
    }
    return STATUS_OK;
}

static enum status settle_fleet(struct tuning *tuning, uint32_t usual_nodes_max,
                                struct error *error)
{
    if (tuning->nodes_max == 0) {
        tuning->nodes_max = MAX(MIN(usual_nodes_max, NODES_MAX), tuning->nodes_min);
        tuning->is_nodes_max_usual = true;
    }
    tuning->usual_nodes_max = usual_nodes_max;
    if (tuning->nodes_min > tuning->nodes_max) {
        return FAIL(error, STATUS_INVALID,
                    "min-nodes is %u but max-nodes is %u; lower the one or raise the other",
                    tuning->nodes_min, tuning->nodes_max);
    }
    if (!name_is_plain(tuning->node_prefix, "-", NODE_PREFIX_BYTES_MAX)) {
        return FAIL(error, STATUS_INVALID,
                    "node-prefix: '%s' will not do; use 1 to %d letters, digits and dashes, and do "
                    "not begin with a dash",
                    tuning->node_prefix, NODE_PREFIX_BYTES_MAX);
    }
    return settle_types(tuning, error);
}

enum status tuning_finish(struct tuning *tuning, uint32_t usual_nodes_max, struct error *error)
{
    tuning->is_nodes_max_usual = false;
    enum status status = settle_fleet(tuning, usual_nodes_max, error);
    status = status == STATUS_OK ? choose_policy(tuning, error) : status;
    return status == STATUS_OK ? settle_policy(tuning, NULL, 0, error) : status;
}

enum status tuning_change(struct tuning *tuning, const char *const *changes, size_t count,
                          struct error *error)
{
    const struct policy *earlier = tuning->policy;
    tuning->nodes_max = tuning->is_nodes_max_usual ? 0 : tuning->nodes_max;
    tuning->is_nodes_max_usual = false;

    bool has_new_text = false;
    for (size_t i = 0; i < count; i++) {
        const struct parameter *row = parameter_of_pair(tuning_parameters, changes[i]);
        if (row != NULL &&
            parameters_assign(tuning_parameters, changes[i], tuning, error) != STATUS_OK) {
            return STATUS_INVALID;
        }
        has_new_text |= row != NULL && row->offset == FIELD(policy_settings_text);
    }
    enum status status = settle_fleet(tuning, tuning->usual_nodes_max, error);
    status = status == STATUS_OK ? choose_policy(tuning, error) : status;
    status = status == STATUS_OK ? check_names(tuning, changes, count, error) : status;
    if (tuning->policy != earlier && !has_new_text) {
        tuning->policy_settings_text[0] = '\0';
    }
    return status == STATUS_OK ? settle_policy(tuning, changes, count, error) : status;
}
