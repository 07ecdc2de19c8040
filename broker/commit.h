/* Takes a stream's records from written to committed. Nothing takes effect, and nobody is answered,
 * until then. */
#pragma once

#include "broker/state.h"

/* Commits what every replica that counts has written, and rolls back what could not be. */
void commit_advance(struct stream *stream);
