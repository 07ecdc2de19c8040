#include "controller/accounts.h"

void accounts_begin_term(struct accounts *accounts, const struct scaler *scaler)
{
    accounts->terms++;
    for (enum layer layer = 0; scaler != NULL && layer < LAYER_COUNT; layer++) {
        accounts->inherited_cost[layer] = scaler_count(scaler, layer).cost;
    }
}

void accounts_end_term(struct accounts *accounts, const struct scaler *scaler)
{
    for (enum layer layer = 0; scaler != NULL && layer < LAYER_COUNT; layer++) {
        struct scaler_counts *past = &accounts->past[layer];
        struct scaler_counts term = scaler_count(scaler, layer);
        past->cost += term.cost - accounts->inherited_cost[layer];
        past->growths += term.growths;
        past->shrinks += term.shrinks;
        past->starts += term.starts;
        past->quarantines += term.quarantines;
        past->restores += term.restores;
        past->stops += term.stops;
        past->failures += term.failures;
    }
}

static void expose_totals(const struct scaler_counts *totals, const char *layer,
                          struct exposition *out)
{
    const struct {
        const char *name;
        uint64_t count;
    } actions[] = {{"grow", totals->growths},     {"shrink", totals->shrinks},
                   {"start", totals->starts},     {"quarantine", totals->quarantines},
                   {"restore", totals->restores}, {"stop", totals->stops}};
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        expose_count(out,
                     METRIC("seula_scaling_actions_total", "Decisions and actions of scaling."),
                     LABELS("layer", layer, "action", actions[i].name), actions[i].count);
    }
    expose_count(out,
                 METRIC("seula_scaling_failures_total", "Failures of the driver or of its nodes."),
                 LABELS("layer", layer), totals->failures);
    expose(out, METRIC("seula_cost_total", "What was spent while this broker was the controller."),
           LABELS("layer", layer), totals->cost);
}

static void expose_size(const struct scaler_counts *counts, const char *layer,
                        struct exposition *out)
{
    const char *const *labels = LABELS("layer", layer);
    expose_count(out, METRIC("seula_layer_nodes_wanted", "The size that the layer should have."),
                 labels, counts->wanted);
    expose_count(out, METRIC("seula_layer_nodes_serving", "Its nodes at work."), labels,
                 counts->serving);
    expose_count(out, METRIC("seula_layer_nodes_starting", "Its nodes that are on their way."),
                 labels, counts->starting);
    expose(out, METRIC("seula_hourly_cost", "What its nodes cost for an hour."), labels,
           counts->hour_cost);
    expose(out, METRIC("seula_cost_to_date", "What it has cost under all controllers."), labels,
           counts->cost);
}

static void expose_findings(const struct findings *findings, const char *layer,
                            struct exposition *out)
{
    const char *const *labels = LABELS("layer", layer);
    expose(out, METRIC("seula_layer_utilisation_ratio", "Its nodes' mean share of time at work."),
           labels, findings->utilisation);
    expose_count(out, METRIC("seula_layer_overloaded", "Whether it has more than it can serve."),
                 labels, findings->is_overloaded);
}

void accounts_expose(const struct accounts *accounts, const struct scaler *scaler, bool is_judging,
                     struct exposition *out)
{
    struct accounts now = *accounts;
    accounts_end_term(&now, scaler);
    expose_count(out,
                 METRIC("seula_controller_elections_total",
                        "Times that this broker has become the controller."),
                 NULL, now.terms);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        expose_totals(&now.past[layer], layer_name(layer), out);
        if (scaler != NULL && is_judging) {
            struct scaler_counts counts = scaler_count(scaler, layer);
            expose_size(&counts, layer_name(layer), out);
            expose_findings(scaler_findings(scaler, layer), layer_name(layer), out);
        }
    }
}
