#include "bench/elastic/monitor.h"

#include <math.h>

#include "proto/base/must.h"

#define PARTS_A_SECOND 1000.0 /* At least, for one node. */
#define EVENT_BYTES 100

enum {
    LEADER = 1,
    MATCHERS = 2
};

static void widen(void *host, uint64_t leader, struct bytes stream,
                  const uint32_t widths[LAYER_COUNT])
{
    (void)host, (void)leader, (void)stream, (void)widths;
}

static void recut(void *host, uint64_t leader, struct bytes stream)
{
    (void)host, (void)leader, (void)stream;
}

static void note(void *host, enum layer layer, const char *text)
{
    (void)host, (void)layer, (void)text;
}

struct monitor monitor_open(double node_rate)
{
    /* Every node that is ready takes work, so orders about the stream's width change nothing. */
    struct pdetection_config config = {.widen = widen, .recut = recut, .note = note};
    return (struct monitor){.pdetection = pdetection_new(&config),
                            .node_rate = node_rate,
                            .parts = ceil(PARTS_A_SECOND / node_rate)};
}

void monitor_close(struct monitor *monitor)
{
    pdetection_free(monitor->pdetection);
}

/* A count that has no meaning beyond this is held at it. */
static uint64_t whole(double amount)
{
    return (uint64_t)MIN(amount + 0.5, 0x1p62);
}

static uint64_t count_off(double *uncounted, double amount)
{
    uint64_t count = whole(MAX(*uncounted + amount, 0));
    *uncounted += amount - (double)count;
    return count;
}

/* The nodes are evenly loaded, so they report as one that has all of their time. */
static void send_samples(struct monitor *monitor, const struct observation *seen)
{
    ProtobufCBinaryData stream = bytes_to_wire(bytes_from_text("trace"));
    uint64_t arrived = count_off(&monitor->uncounted_arrivals, seen->step.arrived * monitor->parts);
    uint64_t served = count_off(&monitor->uncounted_services, seen->step.served * monitor->parts);
    Wire__Width *width =
        WIRE(Width, width, .nodes = 1, .wanted = 1, .most = NODES_MAX, .is_pinned = true);
    Wire__Flow *flow = WIRE(Flow, flow, .stream = stream, .arrived = arrived, .passed = served,
                            .backlog = whole(seen->backlog * monitor->parts),
                            .backlog_bytes = whole(seen->backlog * EVENT_BYTES),
                            .waiting_ms = whole(1000 * seen->step.waiting_s),
                            .oldest_ms = whole(1000 * seen->step.oldest_s), .matchers = width);
    pdetection_hear(
        monitor->pdetection, LEADER,
        WIRE(Sample, sample, .period_ms = seen->period_ms, .n_flows = 1, .flows = &flow),
        seen->now_ms);

    Wire__Work *work =
        WIRE(Work, work, .stream = stream, .layer = LAYER_MATCHERS, .events = served,
             .busy_ns = whole(1e9 * (double)served / monitor->parts / monitor->node_rate));
    pdetection_hear(monitor->pdetection, MATCHERS,
                    WIRE(Sample, sample,
                         .period_ms = whole((double)seen->period_ms * seen->nodes.serving_speed),
                         .n_works = served > 0, .works = &work, .layers = 1U << LAYER_MATCHERS,
                         .has_work = true),
                    seen->now_ms);
}

void monitor_observe(struct monitor *monitor, const struct observation *observation)
{
    send_samples(monitor, observation);
    struct supply supplies[LAYER_COUNT] = {
        [LAYER_MATCHERS] = {observation->nodes.serving, observation->nodes.starting > 0},
        [LAYER_SEQUENCERS] = {1, false}};
    pdetection_judge(monitor->pdetection, supplies, observation->now_ms, monitor->findings);
    monitor->findings[LAYER_SEQUENCERS] = (struct findings){0};

    struct findings *findings = &monitor->findings[LAYER_MATCHERS];
    findings->arrival_rate /= monitor->parts;
    findings->served_rate /= monitor->parts;
    findings->service_rate /= monitor->parts;
    findings->backlog /= monitor->parts;
    monitor->demand =
        (struct demand){findings->arrival_rate, findings->backlog, findings->waiting_s};
    findings->demands = &monitor->demand;
}
