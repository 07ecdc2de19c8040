/* Writes records into a leaf: their entries, their bits in the planes, and the summaries. */
#pragma once

#include "matcher/index/leaf.h"

/* Fills a new leaf a few thousand entries at a time, from `first`, and returns where the next call
 * is to start. Calls go from 0 to the capacity. Entries from `count` on stay vacant. It reorders
 * the records. */
size_t paint_entries(struct leaf *leaf, const struct region *region, struct record **records,
                     size_t count, size_t first);

/* Into the first vacant entry, for leaf_add. */
void paint_entry(struct leaf *leaf, const struct region *region, struct record *record);
