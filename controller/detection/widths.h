/* Widens each stream with its load, and narrows it again: a window costs a message for each of its
 * matchers times each of its sequencers, and a change of width moves filters or subscribers. */
#pragma once

#include "controller/detection/trends.h"

/* After the findings have been made. */
void widths_advance(struct pdetection *pdetection, const struct supply supplies[LAYER_COUNT],
                    const struct findings findings[LAYER_COUNT], uint64_t now_ms);
