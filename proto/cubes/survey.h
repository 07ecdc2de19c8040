/* The samples that a plan is made from: filters, and events as their keys on the axes that those
 * filters test most. What does not fit is ignored. */
#pragma once

#include "proto/cubes/axes.h"
#include "proto/cubes/hpartition.h"

/* The events along one axis. */
struct survey_column {
    uint64_t keys[HPARTITION_EVENTS_MAX];  /* By event. */
    uint16_t order[HPARTITION_EVENTS_MAX]; /* Events by rising key, within each piece. */
};

/* A zeroed struct is empty. */
struct survey {
    struct filter *filters[HPARTITION_FILTERS_MAX];
    uint32_t filter_count;
    size_t filter_bytes;
    struct axes axes;
    struct survey_column *columns; /* By axis, from the first event on. */
    uint32_t event_count;
    float loads[HPARTITION_EVENTS_MAX]; /* What each event is thought to cost, in no unit. */
    double total_load;
};

void survey_release(struct survey *survey);
void survey_add_filter(struct survey *survey, struct bytes text);

/* The first one settles the axes, with a preference for those in `favoured`. */
void survey_add_event(struct survey *survey, const struct event *event,
                      const struct axes *favoured);

/* Sorts a column, and weighs the events along it. Once for each, after the last event. */
void survey_study(struct survey *survey, uint32_t axis);

/* Moves the events that are below `key` on `axis` to the front of this part of every column's
 * order. Each side stays sorted. */
void survey_divide(struct survey *survey, uint32_t first, uint32_t count, uint32_t axis,
                   uint64_t key);
