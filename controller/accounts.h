/* The controller's metrics. Its counters are of what this node did in all its terms, so they never
 * jump or go back when the office moves. Only the node in office has the gauges. */
#pragma once

#include "controller/scaler.h"
#include "proto/metrics/exposition.h"

/* A zeroed struct has had no term. */
struct accounts {
    uint64_t terms;
    struct scaler_counts past[LAYER_COUNT]; /* The totals of the terms that have ended. */
    double inherited_cost[LAYER_COUNT];     /* What the record had as this term began. */
};

/* In each of these `scaler` is that of the term, or NULL. */
void accounts_begin_term(struct accounts *accounts, const struct scaler *scaler);
void accounts_end_term(struct accounts *accounts, const struct scaler *scaler);

/* `is_judging` says that its findings are up to date. */
void accounts_expose(const struct accounts *accounts, const struct scaler *scaler, bool is_judging,
                     struct exposition *out);
