/* The outcomes of one trace, side by side. */
#pragma once

#include "bench/elastic/outcome.h"

void report_table(const struct outcome *outcomes, size_t count, FILE *out);

/* One object a line. */
void report_json(const struct outcome *outcomes, size_t count, FILE *out);
