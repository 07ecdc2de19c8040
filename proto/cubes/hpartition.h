/* Learns cuts from samples of a stream's filters and events, with no schema: an even load for each
 * owner, and few filters on both sides of a cut. Cuts of the previous map that still do their job
 * are kept, so that few filters move; hot cubes are cut again or shared, and cold ones merged.
 *
 * It works a few milliseconds at a time, since its caller has a stream to serve. */
#pragma once

#include "proto/cubes/cubes.h"

/* Larger samples are not worth their time. */
enum {
    HPARTITION_FILTERS_MAX = 2048,
    HPARTITION_EVENTS_MAX = 16384
};

struct hpartition;

/* `previous` may be NULL, and may be freed afterwards. */
struct hpartition *hpartition_new(uint32_t owner_count, const struct cubes *previous);
void hpartition_free(struct hpartition *hpartition);

/* Every filter comes before the first event. Each is borrowed, and valid. Give events in the
 * stream's order, so that an attribute that drifts is not cut. The first event also chooses the
 * attributes to try, which takes about as long as a step. */
void hpartition_add_filter(struct hpartition *hpartition, struct bytes text);
void hpartition_add_event(struct hpartition *hpartition, const struct event *event);

/* NULL until it is done. The caller frees the result. With under 16 events for each owner, or no
 * filter that compares an attribute, that is the previous map if it has as many owners, and
 * otherwise one shared cube. */
struct cubes *hpartition_step(struct hpartition *hpartition);
