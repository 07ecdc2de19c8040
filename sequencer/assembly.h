/* Merges the parts of a pass's matchers by position, and deals their matches out to a feed's units.
 *
 *     matcher 0   |-- dealt --|------- held -------|
 *     matcher 1   |-- dealt --|
 *                             ^ the feed's next
 *
 * A part that is held keeps its credit. The matcher that is furthest behind has none held, so it
 * can always send. Matches below `next` come from a pass that began again, and are skipped. */
#pragma once

#include "sequencer/state.h"

/* Drops what is left of the last pass. */
MUST_USE enum status assembly_begin(struct feed *feed, const Wire__Pass *pass, struct error *error);
void assembly_end(struct feed *feed);

MUST_USE enum status assembly_accept(struct sequencer *sequencer, struct link *link,
                                     const Wire__OpenSource *open, struct error *error);

/* Goes on with what max-rate has held back. Returns when to call it again. */
uint64_t assembly_step(struct sequencer *sequencer);
