/* Chooses the matchers and the sequencers that a pass should be on. */
#pragma once

#include "broker/pass/state.h"

/* Brings them up to date with the cluster and the stream's settings. */
void choice_advance(struct stream *stream);
