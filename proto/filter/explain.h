/* Says in words why a filter does not match: the work of `seula explain`.
 *
 * Each function appends one line with no line end, in which users' text is shortened and has no
 * control characters. Running out of memory sets `out->failed`. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/event/event.h"
#include "proto/filter/filter.h"

/* Returns whether the event matches, and appends `match` or a line such as
 *
 *     no match: magg > 4 is unknown: magg is missing (did you mean mag?)
 */
bool filter_explain(const struct filter *filter, const struct event *event, struct buffer *out);

/* True only if no event at all can match. Then it appends a line such as
 *
 *     the filter can never match: mag > 5 and mag < 3 cannot both be true
 *
 * False proves nothing, and appends nothing. */
bool filter_never_matches(const struct filter *filter, struct buffer *out);
