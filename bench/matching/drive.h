/* Runs a workload through a cluster, on a stream of its own, and reads from the nodes' status what
 * that cost each of them. Like a caller, it ends the process on any failure. */
#pragma once

#include "bench/common/caller.h"
#include "bench/matching/spread.h"

/* All of it is for one pass over the workload's events. */
struct cost {
    struct spread matching;  /* By the matchers' time in matching. */
    struct spread processes; /* By all of their processes' time. */
    double leader_s;
    double sequencer_s;
};

struct drive;

/* A round plays the events as many times as it takes to reach `round_events`. */
struct drive *drive_new(const char *server, const struct workload *workload, uint64_t round_events);

/* Deletes the stream. */
void drive_free(struct drive *drive);

uint32_t drive_running_matchers(struct drive *drive);

/* Scales the stream, warms it up, and gives each node's best of three rounds. */
struct cost drive_measure(struct drive *drive, uint32_t width);

/* The caller's stream, as stream-info describes it once it has settled on so many matchers. */
json_t *drive_await_width(struct caller *caller, uint32_t width);
