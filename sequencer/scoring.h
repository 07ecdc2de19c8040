/* Keeps a feed's score, and gives it to the leader with each report of progress. What is counted
 * after the last of those follows within a moment. */
#pragma once

#include "sequencer/state.h"

void scoring_count(struct feed *feed, enum score_count what, uint64_t count);

/* A run of `events` events has been sent to a client of the unit. */
void scoring_count_delivery(const struct unit *unit, struct bytes run, uint64_t events);

/* Tells the leader how far the feed has got, and its score. */
void scoring_tell_broker(struct feed *feed);
