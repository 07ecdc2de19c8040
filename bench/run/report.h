/* A run's result for people. */
#pragma once

#include "bench/run/load.h"

void result_print(const struct plan *plan, const struct result *result);

/* Says on stderr why its figures might mislead. */
void result_warn(const struct plan *plan, const struct result *result);
void result_warn_of_unsent(const struct plan *plan, const struct result *result);

/* Appends an SVG of the rates and the latency over time. */
void result_plot(const struct result *result, const char *title, struct buffer *out);
