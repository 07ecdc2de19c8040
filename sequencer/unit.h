/* A unit supplies one subscriber's matches to its taker. Its queue is bounded, and losing the queue
 * loses nothing, since catch-up finds the same matches in the log. So a slow one delays nobody. */
#pragma once

#include "sequencer/state.h"

/* Adds one to the feed. The caller gives it a taker. */
struct unit *unit_new(struct feed *feed, const Wire__Place *place);

/* Frees it and its taker, whose clients are told unless `reason` is NULL. */
void unit_remove(struct unit *unit, const struct error *reason);

/* The same, but the feed's map is left as it is. */
void unit_free(struct unit *unit, const struct error *reason);

/* Queues one match from a part that ends at `part_end`. */
void unit_queue(struct unit *unit, const struct run_entry *entry, uint64_t part_end);

/* Has its taker served at the next step. */
void unit_wake(struct unit *unit);

/* Gives the taker what it has room for, and how far the stream has got. */
void unit_supply(struct unit *unit);

/* Gives the taker, which has room, the range from `sent` to `end`, with `count` events. */
void unit_deliver(struct unit *unit, struct slice run, uint64_t count, uint64_t end, bool is_gap);

/* Queues nothing until it is rewound. The taker must have no room meanwhile. */
void unit_rest(struct unit *unit);

/* Goes on from `position`, which is not above `sent`. */
void unit_rewind(struct unit *unit, uint64_t position);
