/* Times a matcher's or a sequencer's per-event work, stream by stream, and holds it to max-rate.
 *
 * Nothing else is timed. Windows shrink until they fill all idle time, so what a node spends on
 * each window says nothing of how much more it could take. */
#pragma once

#include "proto/base/roster.h"
#include "proto/base/stream_name.h"
#include "proto/cluster/layer.h"
#include "proto/cluster/sample.h"

/* Set the first two, and leave the rest zeroed. */
struct meter {
    uint64_t (*read_cpu_ns)(void); /* This thread's. May be NULL. */
    uint64_t events_per_s_max;     /* 0 is no cap. */

    uint64_t began_ns;
    uint64_t cpu_ns;  /* In all. */
    uint64_t free_ns; /* When the cap lets it go on. */
    struct roster efforts;
};

/* One stream's, since the last sample. */
struct effort {
    struct name stream;
    uint64_t events;
    uint64_t busy_ns;
    struct roster_place place;
};

/* How many events it may work on now. */
uint64_t meter_allowance(const struct meter *meter, uint64_t now_ms);

/* When an allowance of 0 ends. */
uint64_t meter_free_ms(const struct meter *meter);

void meter_begin(struct meter *meter);

/* It has worked on `handled` events, which took it past `passed` of the stream's. */
void meter_end(struct meter *meter, struct effort *effort, uint64_t handled, uint64_t passed,
               uint64_t now_ms);

/* Before an effort is freed. */
void meter_forget(struct meter *meter, struct effort *effort);

/* Moves the efforts to the sample, which borrows their names. */
void meter_read(struct meter *meter, enum layer layer, struct sample *sample);
