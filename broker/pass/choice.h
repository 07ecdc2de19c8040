/* Chooses the matchers and the sequencers that a pass should be on. */
#pragma once

#include "broker/pass/state.h"

/* Brings them up to date with the cluster and the stream's settings. */
void choice_advance(struct stream *stream);

/* Takes widths that the controller has ordered, by layer. */
void choice_order(struct pass *pass, const uint32_t *widths, size_t count);

/* 0 if the operator has left it to the controller. */
uint32_t choice_pinned_width(const struct stream *stream, enum layer layer);
