/* Tells PDetection, in samples, what the simulated queue does. */
#pragma once

#include "bench/elastic/outcome.h"
#include "bench/elastic/queue.h"
#include "controller/pdetection.h"

struct monitor {
    struct pdetection *pdetection;
    double node_rate;

    /* Samples count in whole numbers, so for slow nodes they count parts of events. */
    double parts;
    double uncounted_arrivals;
    double uncounted_services;

    struct demand demand;
    struct findings findings[LAYER_COUNT];
};

struct monitor monitor_open(double node_rate);
void monitor_close(struct monitor *monitor);

struct observation {
    uint64_t now_ms;
    uint64_t period_ms;
    struct queue_step step;
    double backlog;
    struct headcount nodes;
};

/* Brings `findings` up to date. The load is the matchers'. */
void monitor_observe(struct monitor *monitor, const struct observation *observation);
