/* Runs events through the bitsets of the leaves that they visit. */
#pragma once

#include "matcher/index/kernel.h"
#include "matcher/index/walk.h"

/* A zeroed struct is ready, once it has a kernel. The results are the addresses of entries, which
 * have been prefetched but not read. Those of event i run from starts[i] to the next start. */
struct scan {
    kernel_function *kernel;
    ARRAY(const uint32_t *) sure; /* Ids that match. */
    size_t sure_starts[INDEX_BATCH_MAX + 1];
    ARRAY(struct record *const *) unsure; /* Records that may. */
    size_t unsure_starts[INDEX_BATCH_MAX + 1];
};

void scan_release(struct scan *scan);
size_t scan_bytes(const struct scan *scan);

void scan_leaves(struct scan *scan, const struct walk *walk, const struct extraction *extraction);
