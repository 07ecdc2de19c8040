/* The load and the size of both layers over the last minutes, a point for each second. It is fed by
 * the samples that scaling takes anyway. When it is full, the oldest point goes. */
#pragma once

#include "controller/scaler/fleet.h"

enum {
    TIMELINE_POINTS_MAX = 900,
    TIMELINE_POINT_MS = 1000
};

struct timeline_layer {
    double capacity;  /* Events a second that the nodes at work could serve, or 0 if unknown. */
    double waiting_s; /* The longest among the point's samples. */
    uint32_t working; /* Those in quarantine that still serve, too. */
    uint32_t starting;
};

struct timeline_point {
    uint64_t unix_ms;    /* Of its last sample. */
    double arrival_rate; /* The mean of its samples. */
    struct timeline_layer layers[LAYER_COUNT];
};

/* A zeroed struct is empty. */
struct timeline {
    FIFO(struct timeline_point) points;
    struct timeline_point open;
    uint32_t open_samples;
};

void timeline_release(struct timeline *timeline);

/* At every sample. */
void timeline_take(struct timeline *timeline, const struct fleet *fleet);
