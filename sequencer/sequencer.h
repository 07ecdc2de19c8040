/* The sequencer role: parts come from matchers, and each subscriber's events go out to it in
 * order, as fast as its own credit allows. It keeps nothing that the log cannot give again. */
#pragma once

#include "proto/cluster/cluster.h"
#include "proto/cluster/meter.h"

struct sequencer_settings {
    size_t unit_queue_bytes; /* A subscriber with more than this queued falls back to catch-up. */
    size_t node_queue_bytes; /* So do those with the longest, when all have more than this. */
    uint64_t ack_timeout_ms; /* For a member of a group or of a lockstep set. */
    uint64_t tries_max;      /* Of one event in a group, before it is a dead letter. */
};

#define SEQUENCER_SETTINGS_DEFAULT ((struct sequencer_settings){32 * MIB, 256 * MIB, 30000, 5})

struct sequencer_config {
    struct cluster *cluster;
    uint64_t connections_max;
    struct sequencer_settings settings;
    struct meter meter;
};

struct sequencer;

struct sequencer *sequencer_new(const struct sequencer_config *config);
void sequencer_free(struct sequencer *sequencer);

struct core sequencer_core(struct sequencer *sequencer);

/* Whether a leader on another node relies on it. */
bool sequencer_has_guests(const struct sequencer *sequencer);

size_t sequencer_unit_count(const struct sequencer *sequencer);

void sequencer_sample(struct sequencer *sequencer, struct sample *sample);
