/* What policies work out from the findings: means over a period longer than one sample, and the
 * nodes that a load takes. */
#pragma once

#include "controller/policy.h"

struct means {
    double length_s;
    double arrival_rate;
    double backlog;
    double waiting_s; /* Over the events served, or over time if there were none. */

    /* Time in per-event work, summed over nodes. Unlike utilisation, it means the same before and
     * after a change of size. */
    double busy_nodes;
};

/* Zeroed, it is empty. */
struct period {
    struct means sums;
    double served;
    double served_waiting_s;
};

/* Adds a sample. At the one nearest to `length_s` it fills `means`, starts again and returns true.
 */
bool period_add(struct period *period, const struct situation *situation, double length_s,
                struct means *means);

/* The nodes that the findings are of. */
static inline uint32_t working_nodes(const struct situation *situation)
{
    return situation->serving + situation->quarantined_serving;
}

/* A step up counts from here, since to restore a node that still serves adds no capacity. */
static inline uint32_t committed_nodes(const struct situation *situation)
{
    return working_nodes(situation) + situation->starting;
}

/* The nodes that keep up with arrivals and clear the backlog in `within_s`. While no event has been
 * timed, it is one more than are working. */
double nodes_to_catch_up(const struct situation *situation, double within_s);
