/* Passes a subscriber's link on to a sequencer that has joined this node, which clients cannot
 * reach. It holds nothing: that sequencer is given only the credit that the subscriber gives. */
#pragma once

#include "sequencer/state.h"

MUST_USE enum status relay_begin(struct sequencer *sequencer, struct link *client,
                                 const Wire__Attach *attach, struct error *error);
void relays_free(struct sequencer *sequencer);
