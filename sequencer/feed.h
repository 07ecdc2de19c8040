/* A feed is one stream in a sequencer. It lasts as long as its link from the stream's leader, which
 * gives it passes and subscribers. */
#pragma once

#include "sequencer/state.h"

MUST_USE enum status feed_accept(struct sequencer *sequencer, struct link *link,
                                 const Wire__OpenFeed *open, struct error *error);

/* Frees it and its units, and tells them unless `reason` is NULL. */
void feed_free(struct feed *feed, const struct error *reason);

/* Tells its live units how far the stream has got, so that a rare filter's position moves too. */
void feed_report_progress(struct feed *feed);
