/* A stream's door is open while this broker leads it: only then does it have clients and a pass. */
#pragma once

#include "broker/state.h"

/* The whole log has committed, or the node is alone. */
void door_open(struct stream *stream);

/* Tells its clients why, and forgets all that is not in the ledger. It may be shut already. */
void door_close(struct stream *stream, const struct error *reason);
