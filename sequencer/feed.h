/* A feed is one stream in a sequencer. It takes the matcher's parts in order, and deals their
 * matches out to its units. */
#pragma once

#include "sequencer/state.h"

/* Makes the feed if there is none. */
void feed_begin_pass(struct sequencer *sequencer, const Wire__Pass *pass);

/* Frees it and its units, and tells them unless `reason` is NULL. The sequencer's map is left. */
void feed_free(struct feed *feed, const struct error *reason);

MUST_USE enum status feed_take_part(struct feed *feed, const Wire__Part *part, struct bytes run,
                                    struct error *error);

/* Tells its live units how far the stream has got, so that a rare filter's position moves too. */
void feed_report_progress(struct feed *feed);
