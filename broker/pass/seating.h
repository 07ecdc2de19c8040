/* Puts subscribers on the sequencers that the ring gives them: by its own id, or for a member of a
 * lockstep set by the set's name.
 *
 * A subscriber that has to move is placed on its new sequencer before it has asked. Its matches are
 * then waiting when it comes, and its filters need not be loaded there for a catch-up. */
#pragma once

#include "broker/subscriber.h"

struct seat;

/* It is to be served from `from`, under a new `place_token`. Its holders are told once it is. */
void subscriber_place(struct subscriber *subscriber, uint64_t from);
void subscriber_unplace(struct subscriber *subscriber);

/* It may be on its way from the last leader. */
void subscriber_expect(struct subscriber *subscriber);

void seating_confirm(const struct seat *seat, const Wire__Seated *seated);
void seating_lose(const struct seat *seat);

/* The two halves of a change to the ring. */
void seating_remove_moved(struct stream *stream);
void seating_place_moved(struct stream *stream);

/* Tells the matchers of a new pass where the members of lockstep sets are. */
void seating_steer_all(struct stream *stream);

/* Gives up on those that never came. */
void seating_advance(struct stream *stream);
