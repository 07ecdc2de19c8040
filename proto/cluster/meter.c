#include "proto/cluster/meter.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S (1000 * NS_PER_MS)

enum {
    /* A capped node works in pieces of this long, and may make up for as much lateness. */
    PIECE_MS = 20
};

uint64_t meter_free_ms(const struct meter *meter)
{
    return meter->free_ns / NS_PER_MS;
}

uint64_t meter_allowance(const struct meter *meter, uint64_t now_ms)
{
    if (meter->events_per_s_max == 0) {
        return UINT64_MAX;
    }
    return now_ms < meter_free_ms(meter) ? 0 : meter->events_per_s_max / (1000 / PIECE_MS) + 1;
}

void meter_begin(struct meter *meter)
{
    meter->began_ns = meter->read_cpu_ns == NULL ? 0 : meter->read_cpu_ns();
}

void meter_end(struct meter *meter, struct effort *effort, uint64_t handled, uint64_t passed,
               uint64_t now_ms)
{
    uint64_t busy_ns =
        meter->read_cpu_ns == NULL || handled == 0 ? 0 : meter->read_cpu_ns() - meter->began_ns;
    meter->cpu_ns += busy_ns;
    if (meter->events_per_s_max != 0) {
        uint64_t capped_ns = handled * NS_PER_S / meter->events_per_s_max;
        uint64_t earliest_ms = now_ms - MIN(now_ms, (uint64_t)PIECE_MS);
        meter->free_ns = MAX(meter->free_ns, earliest_ms * NS_PER_MS) + capped_ns;
        busy_ns = MAX(busy_ns, capped_ns);
    }
    effort->events += passed;
    effort->busy_ns += busy_ns;
    if (effort->events > 0) {
        roster_join(&meter->efforts, &effort->place, effort);
    }
}

void meter_forget(struct meter *meter, struct effort *effort)
{
    roster_leave(&meter->efforts, &effort->place);
}

void meter_read(struct meter *meter, enum layer layer, struct sample *sample)
{
    for (struct effort *effort; (effort = roster_take(&meter->efforts)) != NULL;) {
        Wire__Work *work =
            SAMPLE_WIRE(sample, Work, work, .stream = bytes_to_wire(name_bytes(&effort->stream)),
                        .layer = layer, .events = effort->events, .busy_ns = effort->busy_ns);
        MUST(ARRAY_PUSH(&sample->works, work));
        effort->events = effort->busy_ns = 0;
    }
}
