/* Says why an event has no value at a path. */
#pragma once

#include "proto/event/event.h"
#include "proto/filter/suggestion.h"

/* Appends "mag is null", or "magg is missing" and the likeliest cause. `suggestion` has the path,
 * and has had no offers. */
void absence_write(struct buffer *out, const struct event *event, struct suggestion *suggestion);
