/* The outcomes of one trace as a page of HTML, which has no script and loads nothing. */
#pragma once

#include "bench/elastic/outcome.h"

void page_write(struct buffer *out, const struct outcome *outcomes, size_t count);
