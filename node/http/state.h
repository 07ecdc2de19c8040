/* What the parts of the frontend share. All but the last group is for its own thread alone. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "node/alarm.h"
#include "node/http/frontend.h"
#include "node/http/listener.h"
#include "node/http/metrics.h"
#include "node/http/publishers.h"
#include "node/http/uplink.h"

struct frontend {
    const struct settings *settings;
    struct ev_loop *loop;
    struct listener listener;
    struct uplink uplink;
    struct publishers publishers;
    bool needs_tokens;
    struct curve_keys keys;
    struct rules rules;

    struct http_counts counts;
    struct roster calls;
    struct roster stirred; /* The calls that have something new to look at. */
    bool is_due;           /* Another turn, with no wait. */
    ev_prepare before_wait;
    struct alarm alarm;
    ev_io readable;
    uint64_t closing_ms; /* When it was told to close, or 0. */

    pthread_t thread;
    ev_async mail;
    _Atomic(struct rules *) new_rules;
    _Atomic(const char *) obstacle;
    atomic_bool must_close;
};
