#include "controller/scaler/description.h"

#include <math.h>
#include <time.h>

#include "controller/policies/policies.h"
#include "controller/scaler/billing.h"
#include "proto/base/must.h"

struct scaler_counts describe_counts(const struct fleet *fleet, enum layer layer)
{
    struct tally tally = fleet_tally(fleet, layer);
    struct scaler_counts counts = fleet->layers[layer].totals;
    counts.serving = counts_sum(tally.serving);
    counts.starting = counts_sum(tally.starting);
    counts.quarantined = counts_sum(tally.quarantined);
    counts.running = tally.running;
    counts.hour_cost = tally.hour_cost;
    counts.wanted = fleet->config.driver.submit != NULL ? counts_sum(fleet->layers[layer].wanted)
                                                        : counts.serving + counts.starting;
    return counts;
}

/* To so many decimal places. JSON has no infinity. */
static json_t *figure(double value, int places)
{
    double scale = pow(10, places);
    double rounded = round(value * scale) / scale;
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

static void append(json_t *list, json_t *item)
{
    MUST(json_array_append_new(list, item) == 0);
}

/* Without `values` it gives the initial ones. */
static void append_settings(json_t *list, const struct parameter *table, const void *values,
                            bool is_of_policy)
{
    struct buffer value = {0};
    for (; table != NULL && table->name != NULL; table++) {
        buffer_clear(&value);
        if (values != NULL) {
            parameter_write(table, values, &value);
        } else {
            buffer_append_text(&value, table->initial);
        }
        char *text = must_have(strdup(buffer_text(&value)));
        make_printable(text);
        append(list, json_pack("{ss ss ss ss* sb}", "name", table->name, "value", text, "help",
                               table->help != NULL ? table->help : "", "choices", table->choices,
                               "of_policy", is_of_policy));
        free(text);
    }
    buffer_release(&value);
}

static json_t *describe_policies(void)
{
    json_t *list = json_array();
    for (const struct policy *const *policy = policies; *policy != NULL; policy++) {
        json_t *settings = json_array();
        append_settings(settings, (*policy)->parameters, NULL, true);
        append(list, json_pack("{ss ss so}", "name", (*policy)->name, "help", (*policy)->help,
                               "settings", settings));
    }
    return list;
}

static const char *finding_name(const struct findings *findings)
{
    if (findings->has_cramped_stream) {
        return "a stream cannot spread further";
    }
    if (findings->is_overloaded) {
        return "overloaded";
    }
    if (findings->has_hot_spot) {
        return "hot spot";
    }
    if (findings->silent_nodes > 0) {
        return "samples missing";
    }
    return findings->arrival_rate == 0 && findings->all_backlog == 0 ? "idle" : "keeping up";
}

static json_t *describe_layer(const struct fleet *fleet, enum layer layer)
{
    struct scaler_counts counts = describe_counts(fleet, layer);
    const struct findings *findings = &fleet->layers[layer].findings;
    uint32_t pin = fleet->layers[layer].pin;
    return json_pack(
        "{ss si si sb si si si so so so so so ss}", "layer", layer_name(layer), "size",
        (int)(counts.serving + counts.starting), "wanted", (int)(pin > 0 ? pin : counts.wanted),
        "pinned", pin > 0, "serving", (int)counts.serving, "starting", (int)counts.starting,
        "quarantined", (int)counts.quarantined, "arrival_rate", figure(findings->arrival_rate, 1),
        "service_rate", figure(findings->service_rate, 1), "utilisation",
        figure(findings->utilisation, 3), "backlog", figure(findings->all_backlog, 0),
        "waiting_seconds", figure(findings->waiting_s, 4), "finding", finding_name(findings));
}

static json_t *describe_node(const struct fleet *fleet, const struct fleet_node *node)
{
    static const char *const states[] = {"starting", "serving", "quarantined", "draining",
                                         "stopping"};
    bool is_missing = node->is_missing && !node_is_leaving(node);
    return json_pack("{ss ss ss ss so so}", "name", node->name, "layer", layer_name(node->layer),
                     "type", fleet->tuning.types[node->type].name, "state",
                     is_missing ? "missing" : states[node->state], "age_seconds",
                     figure((double)(fleet->now_ms - node->born_ms) / 1000, 1), "paid_seconds_left",
                     figure((double)billing_paid_left_ms(fleet, node) / 1000, 1));
}

json_t *describe_fleet(const struct fleet *fleet)
{
    const struct tuning *tuning = &fleet->tuning;
    json_t *settings = json_array();
    append_settings(settings, tuning_parameters, tuning, false);
    append_settings(settings, tuning_policy_parameters(tuning), tuning->policy_settings, true);

    json_t *layers = json_array();
    double cost = 0;
    double hour_cost = 0;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        append(layers, describe_layer(fleet, layer));
        cost += fleet->layers[layer].totals.cost;
        hour_cost += fleet_tally(fleet, layer).hour_cost;
    }
    json_t *nodes = json_array();
    FLEET_FOREACH (node, fleet) {
        append(nodes, describe_node(fleet, node));
    }
    const char *driver = fleet->config.driver.submit != NULL ? fleet->config.driver.name : "none";
    return must_have(json_pack("{ss ss so so so so so so}", "driver", driver, "policy",
                               tuning->policy->name, "cost", figure(cost, 6), "hour_cost",
                               figure(hour_cost, 6), "settings", settings, "layers", layers,
                               "nodes", nodes, "policies", describe_policies()));
}

static json_t *describe_time(uint64_t unix_ms)
{
    struct tm parts;
    char seconds[32] = "";
    if (gmtime_r(&(time_t){(time_t)(unix_ms / 1000)}, &parts) != NULL) {
        strftime(seconds, sizeof seconds, "%FT%T", &parts);
    }
    return json_sprintf("%s.%03uZ", seconds, (unsigned)(unix_ms % 1000));
}

static json_t *describe_entry(const struct history_entry *entry)
{
    json_t *inputs = json_pack("{so so so so so}", "arrival_rate", figure(entry->arrival_rate, 1),
                               "service_rate", figure(entry->service_rate, 1), "utilisation",
                               figure(entry->utilisation, 3), "backlog", figure(entry->backlog, 0),
                               "waiting_seconds", figure(entry->waiting_s, 4));
    return json_pack("{so ss ss sI sI ss ss so}", "time", describe_time(entry->unix_ms), "layer",
                     layer_name(entry->layer), "action", entry->action, "from",
                     (json_int_t)entry->from, "to", (json_int_t)entry->to, "node", entry->node,
                     "reason", entry->reason, "inputs", inputs);
}

json_t *describe_history(const struct history *history, uint64_t since_ms)
{
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < history->entries.count; i++) {
        const struct history_entry *entry = &FIFO_AT(&history->entries, i);
        if (entry->unix_ms >= since_ms) {
            append(list, describe_entry(entry));
        }
    }
    return list;
}

static json_t *describe_point(const struct timeline_point *point)
{
    json_t *json = json_pack("{so so}", "time", describe_time(point->unix_ms), "arrival_rate",
                             figure(point->arrival_rate, 1));
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        const struct timeline_layer *part = &point->layers[layer];
        json_t *figures = json_pack("{si si so so}", "working", (int)part->working, "starting",
                                    (int)part->starting, "capacity", figure(part->capacity, 0),
                                    "waiting_seconds", figure(part->waiting_s, 4));
        MUST(json_object_set_new(json, layer_name(layer), figures) == 0);
    }
    return json;
}

json_t *describe_timeline(const struct timeline *timeline, uint64_t since_ms)
{
    json_t *list = must_have(json_array());
    for (size_t i = 0; i < timeline->points.count; i++) {
        const struct timeline_point *point = &FIFO_AT(&timeline->points, i);
        if (point->unix_ms >= since_ms) {
            append(list, describe_point(point));
        }
    }
    return list;
}
