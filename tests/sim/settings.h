/* What a run's server, stream, network and disk are set to. */
#pragma once

#include "tests/sim/stage.h"

#define STREAM_NAME "events"

enum {
    SIM_NODES_MAX = 8,
    NODE_TIMEOUT_MS = 1000
};

struct settings {
    uint64_t is_memory;
    uint64_t is_sync_lazy;
    uint64_t retain_ms;    /* 0 is no limit, here... */
    uint64_t retain_bytes; /* ...and here. */
    uint64_t segment_bytes;
    uint64_t absence_ms;
    uint64_t ack_timeout_ms;
    uint64_t tries_max;
    uint64_t ids_max;
    uint64_t unit_queue_bytes;
    uint64_t node_queue_bytes;
    uint64_t reconnect_ms;
    uint64_t network_delay_ms;
    uint64_t disk_delay_ms;

    uint64_t roles[SIM_NODES_MAX]; /* Of each node of a cluster. */
    size_t node_count;             /* 0 for one server with no etcd. */
    uint64_t replicas;
    uint64_t matchers;
    uint64_t sequencers;
    uint64_t replace_ms;

    bool has_driver;
    uint64_t is_quarantine_idle;
    uint64_t events_per_s_max;
};

/* seulad's own, but for retention, which is off. */
struct settings settings_default(void);

MUST_USE enum status settings_set(struct settings *settings, const char *name, const char *value,
                                  struct error *error);

/* Tells the checker what they allow. */
void settings_note_terms(const struct settings *settings, struct stage *stage);
