/* Compares what filters ask for with what events have: the one-time warning of `seula sub`.
 *
 *     advice_add_filter(advice, filter);             for each filter, which may then be freed
 *     advice_add_seen(advice, path, KIND_NUMBER);    for each attribute of recent events
 *     if (advice_write(advice, &out) > 0) ...
 *
 * It keeps distinct paths only, however many filters are added. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/filter/filter.h"

struct advice;

/* NULL when out of memory. */
struct advice *advice_new(void);
void advice_free(struct advice *advice);

/* These two fail only with STATUS_NO_MEMORY. */
MUST_USE enum status advice_add_filter(struct advice *advice, const struct filter *filter);

/* `path` is spelt as in event.h, with [] for any element of a list. `kinds` is a set of enum
 * value_kind, and is empty for an attribute that was only ever null. A path may come again. */
MUST_USE enum status advice_add_seen(struct advice *advice, struct bytes path, unsigned kinds);

/* Appends a warning for each attribute that no event has, or that all have with a kind that a
 * filter cannot use. Each is a line with its line end, such as
 *
 *     no recent event has mag (did you mean Mag?)
 *     age is text in recent events, but a filter wants a number
 *
 * After the first few, one line counts the rest. An attribute that is only tested with IS NULL
 * earns none; IS NOT NULL does. Returns how many faults there are; running out of memory sets
 * `out->failed`. Call it only once events have flowed. */
size_t advice_write(const struct advice *advice, struct buffer *out);
