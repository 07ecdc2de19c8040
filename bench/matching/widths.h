/* What a workload costs on several numbers of matchers: on a cluster, and by each scheme in this
 * process. */
#pragma once

#include "bench/matching/drive.h"

enum {
    WIDTHS_MAX = 7 /* 1, 2, 4... OWNERS_MAX. */
};

/* The rows of the result: the cluster by two clocks, and then the schemes. */
enum {
    ROW_MATCHING,
    ROW_PROCESSES,
    ROW_SCHEMES,
    ROW_COUNT = ROW_SCHEMES + SCHEME_COUNT
};

struct row_name {
    const char *key;
    const char *title;
};

extern const struct row_name row_names[ROW_COUNT];

struct summary {
    double events_per_s; /* At which the busiest matcher would fill a core. */
    double busiest_over_mean;
    double most_events_over_mean;
    double most_filters_share;
};

struct column {
    uint32_t width;
    struct summary summaries[ROW_COUNT];
    double leader_events_per_s;
    double sequencer_events_per_s;
};

/* Set `workload`, and zero the rest. */
struct widths {
    const struct workload *workload;
    uint64_t matches;
    size_t count;
    struct column columns[WIDTHS_MAX];
};

/* Measures one more width. It fails unless all find as many matches as the first, which is 1. */
MUST_USE enum status widths_add(struct widths *widths, struct drive *drive, uint32_t width,
                                struct error *error);

/* Over the first width. */
double widths_gain(const struct widths *widths, const struct column *column, int row);

json_t *widths_describe(const struct widths *widths, const struct column *column);
