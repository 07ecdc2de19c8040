/* Publishes a trace's events when they are due, and receives and checks them.
 *
 * An event has a random slot, and each subscriber a range of slots to itself, so the events spread
 * over both cubes and subscribers. One in `stride` is in some subscriber's range. */
#pragma once

#include "bench/common/caller.h"
#include "bench/elastic/outcome.h"
#include "bench/elastic/trace.h"

struct traffic;

/* Returns once the filters are live. Like caller.h, this ends the process on any failure, and so on
 * an event that is lost, repeated or out of order. */
struct traffic *traffic_open(const struct target *target, const struct trace *trace,
                             const struct options *options, uint32_t stride);

/* The trace's first second begins at `start_s` of steady_seconds. */
void traffic_start(struct traffic *traffic, double start_s);

/* Waits for every event, fills in what each of the trace's `seconds` has of events, and frees. */
void traffic_finish(struct traffic *traffic, struct second *seconds);
