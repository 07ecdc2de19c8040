/* What must still be done for a filter when one of its conjunctions has matched: evaluate its
 * leftover conditions, and report it only once if its conjunctions overlap. */
#pragma once

#include "matcher/index/extract.h"
#include "matcher/index/normalise.h"

struct residual;

/* NULL if there is nothing to do. It holds its dimensions in the form's space. */
struct residual *residual_new(struct heap *heap, const struct normal_form *form);
void residual_free(struct residual *residual, struct heap *heap, struct space *space);

/* `serial` is not 0, and is new for each event. Only the first call with it can be true. */
bool residual_accepts(struct residual *residual, const struct event *event, struct point point,
                      uint64_t serial);
