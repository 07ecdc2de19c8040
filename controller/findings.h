/* What PDetection makes of one layer's samples. Rates and backlogs count the streams' events, in
 * both layers. */
#pragma once

#include "proto/cluster/layer.h"

/* One stream's part of the layer's work. */
struct demand {
    double arrival_rate;
    double backlog;
    double waiting_s; /* Of its oldest event that waits. */
};

/* Each figure is of the last 200 ms alone, but for the service rate. */
struct findings {
    double arrival_rate;
    double served_rate;
    double service_rate; /* Of one node at work all the time. 0 until an event has been timed. */
    double utilisation;  /* The mean share of time in per-event work, over nodes that report. */

    /* Only what this layer holds up, and more nodes would help with. */
    double backlog;
    double waiting_s; /* From commit: the mean for the events served, or that of those that wait. */

    /* Whatever the cause. */
    double all_backlog;
    double stored_bytes;

    const struct demand *demands; /* These add up to the totals. */
    size_t demand_count;

    uint32_t useful_nodes; /* The streams could not be spread over more. */
    uint32_t silent_nodes; /* Those whose samples are missing, leaders included. */
    bool is_overloaded;
    bool has_hot_spot;
    bool has_cramped_stream; /* One waits for this layer, and cannot be spread further. */
};
