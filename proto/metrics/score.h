/* What a sequencer counts for one stream. It hands the counts to the stream's leader as it goes,
 * which adds them up, so they outlast the sequencer and it needs no port to be scraped on. */
#pragma once

#include "proto/metrics/histogram.h"
#include "proto/wire/wire.h"

/* They are sent by number. Add at the end only. */
enum score_count {
    SCORE_MATCHED,
    SCORE_MATCHED_BYTES,
    SCORE_DELIVERED,
    SCORE_DELIVERED_BYTES,
    SCORE_RETRIES,
    SCORE_OVERFLOWS,
    SCORE_CATCH_UPS,
    SCORE_GAPS,
    SCORE_COUNT,
};

struct score {
    uint64_t counts[SCORE_COUNT];
    struct histogram latency; /* From commit to sending. */
};

/* It borrows the score. */
Wire__Score score_to_wire(struct score *score);

/* Adds what was sent to these two. Counts that a later version has added are ignored. */
void score_add(const Wire__Score *score, uint64_t counts[SCORE_COUNT], struct histogram *latency);
