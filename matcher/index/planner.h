/* Chooses the cut that would keep the most of a leaf's records away from an event. Nothing is known
 * of the events to come, so they are taken to fall where the filters are. */
#pragma once

#include "matcher/index/cut.h"
#include "matcher/index/sample.h"

/* `sample` is of `count` records. False if no cut is worth making. */
bool plan_cut(const struct sample *sample, const struct region *region, size_t count,
              struct cut *cut);
