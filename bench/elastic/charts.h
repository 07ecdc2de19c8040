/* Outcomes as charts in SVG. */
#pragma once

#include "bench/elastic/outcome.h"

/* Load, nodes and waiting time, and for several outcomes, node time against quality of service. */
void charts_side_by_side(struct buffer *out, const struct outcome *outcomes, size_t count);

/* Cost against quality of service, with the frontier. The dots are numbered from 1. */
void charts_frontier(struct buffer *out, const struct outcome *outcomes, size_t count);

/* The load, capacity and waiting time of one, in the colour that its place has above. */
void charts_history(struct buffer *out, const struct outcome *outcome, size_t place);
