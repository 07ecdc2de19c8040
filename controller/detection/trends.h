/* What PDetection knows of nodes and streams. Only its own files include this. */
#pragma once

#include "controller/detection/balance.h"
#include "controller/pdetection.h"
#include "proto/base/array.h"
#include "proto/base/map.h"
#include "proto/base/stream_name.h"

/* A node's share of time on one stream, in its last sample. */
struct stint {
    uint64_t trend;
    enum layer layer;
    double load;
};

struct reporter {
    uint64_t id;
    uint64_t heard_ms;
    uint64_t serial;    /* Of its last sample. */
    uint64_t period_ms; /* That its samples since the last judgement cover. */
    unsigned layers;
    double loads[LAYER_COUNT];
    double steady_loads[LAYER_COUNT];
    ARRAY(struct stint) stints;
};

/* One stream's use of one layer. */
struct usage {
    uint32_t nodes; /* These four are its leader's. */
    uint32_t wanted;
    uint32_t most;
    bool is_pinned;

    double busy_s; /* These two fade together. */
    double events;
    double skew; /* Its busiest node's load over the mean. */

    double peak_load; /* Of the nodes that it is on. */
    double peak_steady_load;
    double steady_load_sum;
    uint32_t busy_nodes;
    struct demand held; /* What this layer was last charged with. */

    uint64_t changed_ms; /* When `nodes` last did, or it was moving. */
    uint64_t cramped_ms; /* Since when it has needed more nodes, or 0... */
    uint64_t offered_ms; /* ...and there have been more. */
    uint64_t roomy_ms;   /* Since when fewer would have done, or 0... */
    double roomy_peak;   /* ...and the most that it has needed meanwhile. */
    uint32_t hot_spots;  /* That it was widened for. */
};

struct trend {
    struct name stream;
    uint64_t leader;
    uint64_t serial; /* Of the leader's last sample that had it. */
    uint64_t heard_ms;

    uint64_t arrived; /* These three are since the last judgement. */
    uint64_t passed;
    double waited_s;

    double arrival_rate;
    double served_rate;
    double steady_rate;
    double backlog;
    double backlog_bytes;
    double waiting_s;
    double oldest_s;
    uint64_t moving_ms;  /* Since when its map has been changing, or 0. */
    double move_s;       /* What its moves take. */
    uint64_t ordered_ms; /* When it was last given new widths. */

    struct usage usages[LAYER_COUNT];
    struct balance balance;
};

/* How evenly a layer's nodes are loaded. */
struct spread {
    const struct reporter *busiest;
    uint64_t hot_ms; /* Since when it has had a hot spot, or 0. */
};

struct pdetection {
    struct pdetection_config config;
    struct map reporters;
    struct map trends; /* By the hash of the name. */
    uint64_t judged_ms;

    struct spread spreads[LAYER_COUNT];
    double service_rates[LAYER_COUNT];
    ARRAY(struct demand) demands[LAYER_COUNT];
};

/* Loops over the values of one of the two maps. */
#define FOR_EACH(type, name, map)                                                                  \
    for (size_t name##_place = 0, name##_once = 1; name##_once; name##_once = 0)                   \
        for (struct type * (name); ((name) = map_next((map), &name##_place)) != NULL;)

/* Brings every rate up to date with the samples that have come since the last time. */
void trends_advance(struct pdetection *pdetection, uint64_t now_ms);

bool reporter_is_silent(const struct reporter *reporter, uint64_t now_ms);

/* The seconds of one node that an event takes. 0 if nothing has been timed yet. */
double trend_cost_s(const struct pdetection *pdetection, const struct trend *trend,
                    enum layer layer);
