/* Finds the events that a filter matches, with none of the code of the server's index.
 *
 * It works the other way round: the events are sorted by each attribute, a filter's comparisons
 * narrow them to some runs of those orders, and plain evaluation judges what is left. */
#pragma once

#include "bench/run/deck.h"

struct finder;

struct finder *finder_new(const struct deck *deck);
void finder_free(struct finder *finder);

/* The events' numbers, each once and in no set order. They are valid until the next call. */
const uint32_t *finder_find(struct finder *finder, const struct filter *filter, size_t *count);
