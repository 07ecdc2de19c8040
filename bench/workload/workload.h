/* A folder with filters.txt and events.jsonl, such as `seula-bench workload` writes. */
#pragma once

#include "bench/workload/tape.h"

/* Both arguments are valid only during the call. */
typedef void filter_taker(void *context, struct bytes text, const struct filter *filter);

/* Passes on each filter of FOLDER/filters.txt, which must have one. */
MUST_USE enum status workload_each_filter(const char *folder, filter_taker *take, void *context,
                                          struct error *error);

struct workload {
    ARRAY(char *) filters;
    struct tape events;
};

/* Fills a zeroed one, which is to be released whatever the result. */
MUST_USE enum status workload_read(struct workload *workload, const char *folder,
                                   struct error *error);
void workload_release(struct workload *workload);

/* Adds one filter, or those of a file, which must have one. `folder` may be NULL. */
MUST_USE enum status workload_add_filter(struct workload *workload, const char *text,
                                         struct error *error);
MUST_USE enum status workload_add_filters(struct workload *workload, const char *folder,
                                          const char *name, struct error *error);

/* Where share `number` begins, when the filters are dealt out in `count` even runs. */
size_t workload_share(const struct workload *workload, size_t number, size_t count);
