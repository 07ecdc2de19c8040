/* One stream in a matcher: its filters, and the windows that wait for them. */
#pragma once

#include "matcher/index/sieve/sieve.h"
#include "proto/base/fifo.h"
#include "proto/base/roster.h"
#include "proto/link/link.h"

struct waiting_window {
    struct slice records;
    uint64_t end;
    size_t cost;
    bool is_load; /* It is one HOLDING record. */
};

struct lane {
    uint64_t stream;
    uint64_t pass;
    struct sieve *sieve;
    FIFO(struct waiting_window) windows; /* Bounded by the broker's credit. */
    uint64_t queued_end;
    uint64_t floor;
    bool sweep_due;

    struct sifting sifting; /* In the first window. */
    struct run_writer part;
    uint64_t part_first;

    struct roster_place busy_place; /* The matcher's. */
};

struct lane *lane_new(const Wire__Pass *pass, uint64_t seed);

/* Returns the credit that its windows held. */
size_t lane_free(struct lane *lane);

/* Refuses a window that does not follow the last, since it would lack changes to the filters. */
MUST_USE enum status lane_queue(struct lane *lane, const struct message *message,
                                struct error *error);

bool lane_has_work(const struct lane *lane);

/* Does a short piece of it. `sequencer` must have credit. Returns the events examined. */
uint64_t lane_work(struct lane *lane, struct link *broker, struct link *sequencer);
