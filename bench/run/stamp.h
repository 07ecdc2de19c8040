/* What a payload begins with.
 *
 * A publisher's events take consecutive *turns*, and turn T plays the workload's event T modulo
 * their number. Publishers begin at different turns, so that they do not play in unison. */
#pragma once

#include "bench/run/system.h"

enum {
    TURN_BITS = 48
};

struct stamp {
    uint64_t publisher;
    uint64_t turn;
    uint64_t due_ns;
};

static inline void stamp_write(uint8_t *payload, struct stamp stamp)
{
    store_u64(payload, stamp.publisher << TURN_BITS | stamp.turn);
    store_u64(payload + sizeof(uint64_t), stamp.due_ns);
}

static inline struct stamp stamp_read(const uint8_t *payload)
{
    uint64_t both = load_u64(payload);
    return (struct stamp){both >> TURN_BITS, both & ((UINT64_C(1) << TURN_BITS) - 1),
                          load_u64(payload + sizeof(uint64_t))};
}

static inline uint64_t first_turn(const struct plan *plan, uint64_t publisher)
{
    return plan->workload->events.count * publisher / plan->publishers;
}
