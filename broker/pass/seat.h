/* A pass's sequencers, which are its ring. */
#pragma once

#include "broker/pass/state.h"

/* NULL if the pass has no seat with that feed, or it is lost. */
struct seat *seat_find(const struct stream *stream, uint64_t feed);

/* Whether they are all there, and on the nodes that they should be on. */
bool seats_fit(const struct pass *pass);

/* Makes them so, tells them of the new pass, and moves the subscribers that the ring moves. */
void seats_begin_pass(struct stream *stream);

/* Their subscribers are told the reason. */
void seats_end(struct pass *pass, const struct error *reason);
