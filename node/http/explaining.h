/* Says why events do or do not match a filter, as `seula explain` does. */
#pragma once

#include "node/http/call.h"
#include "proto/event/event.h"
#include "proto/filter/filter.h"

void explaining_serve(struct call *call);

/* Appends the members "match" and "why" of a JSON object. */
void explaining_write(struct buffer *out, const struct filter *filter, const struct event *event);
