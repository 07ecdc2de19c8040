/* A unit is what a sequencer delivers to: one subscriber. Its queue is bounded, and losing the
 * queue loses nothing, since catch-up finds the same matches in the log. So a slow one delays
 * nobody. */
#pragma once

#include "sequencer/state.h"

void unit_place(struct feed *feed, const Wire__Place *place);

MUST_USE enum status unit_attach(struct unit *unit, struct link *link, const Wire__Attach *attach,
                                 struct error *error);

/* Frees it, and tells the subscriber unless `reason` is NULL. The feed's map is left as it is. */
void unit_free(struct unit *unit, const struct error *reason);

/* Queues one match from a part that ends at `part_end`. */
void unit_queue(struct unit *unit, const struct run_entry *entry, uint64_t part_end);

/* Sends what its credit allows, and how far the stream has got. */
void unit_send(struct unit *unit);

/* Sends the range from `sent` to `end`. There must be credit. */
void unit_deliver(struct unit *unit, struct slice run, uint64_t end, bool is_gap);
