/* A track loads a lane, with a portrait of the filters and then the journal, and keeps it up to
 * date whether or not it is in the pass. */
#pragma once

#include "broker/pass/state.h"

/* Each has one user. A track to a node that is not alive is lost from the start. */
struct track *track_new(struct stream *stream, uint64_t node, const struct cubes *cubes,
                        uint32_t owner);
struct track *track_inherit(struct stream *stream, uint64_t node, uint64_t lane, uint64_t region);

/* The last user's release ends the lane too, unless it is to be left for the next leader. */
void track_release(struct track *track, bool leaves_lane);

/* Ends the lane, and leaves the track lost. */
void track_abandon(struct track *track);

/* Sends what may go. True if it has every change that has committed, and credit for more. */
bool track_advance(struct track *track);
