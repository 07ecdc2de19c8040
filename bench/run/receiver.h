/* Checks one subscriber's deliveries as they come, in bounded memory.
 *
 * The oracle fixes the turns that it is owed by each publisher. One that comes early leaves a
 * *gap*, which counts as lost unless its events come later, out of order. Anything else from the
 * past is a repeat. Only the latest gaps are kept, so a very late event may count as lost and as
 * repeated. */
#pragma once

#include "bench/run/oracle.h"
#include "bench/run/stage.h"

enum {
    GAPS_MAX = 64
};

/* Turns of one publisher. */
struct gap {
    uint64_t publisher;
    uint64_t from;
    uint64_t to;
};

struct receiver {
    _Alignas(CACHE_LINE_BYTES) struct stage *stage;
    const struct share *share;
    struct track *tracks; /* By publisher. */
    uint32_t until_timed;

    _Atomic uint64_t delivered;
    _Atomic uint64_t skipped;
    _Atomic uint64_t repeated;
    _Atomic uint64_t reordered;
    _Atomic uint64_t wrong;
    struct gap gaps[GAPS_MAX];
    size_t gap_count; /* Of all so far. The next overwrites the oldest. */
};

void receiver_open(struct receiver *receiver, struct stage *stage, const struct share *share);
void receiver_release(struct receiver *receiver);

/* Any thread may call these. */

/* The turn that it is waiting for, or UINT64_MAX if no event is for it. */
uint64_t receiver_awaited(const struct receiver *receiver, size_t publisher);

/* Adds its faults so far. With `is_over`, whatever was sent and has not come is lost. */
void receiver_add_faults(const struct receiver *receiver, bool is_over, struct faults *faults);
