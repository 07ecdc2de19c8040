/* Turns what a scan has found into ids, trying each record in doubt against its exact tests. */
#pragma once

#include "matcher/index/scan.h"

/* A zeroed struct is ready. */
struct verifier {
    size_t record_count; /* Of the index, to know how much of a record to prefetch. */
    size_t record_bytes;
    uint64_t event_serial;
};

/* `sign` is 1 for a filter that comes, and -1 for one that goes. */
void verifier_count(struct verifier *verifier, struct record *first, int sign);

/* `matches` is empty. */
void verify(struct verifier *verifier, const struct scan *scan, const struct extraction *extraction,
            const struct event *events, struct index_matches *matches);
