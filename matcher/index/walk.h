/* Finds the leaves that each event of a batch must visit. It goes breadth first, over all the
 * events together, so that the cache misses of one level overlap. */
#pragma once

#include "matcher/index/index.h"
#include "matcher/index/tree.h"

struct visit {
    const struct leaf *leaf;
    uint32_t event;
    uint32_t header_bytes; /* The leaf's. Only in the result. */
};

/* A zeroed struct is ready. */
struct walk {
    ARRAY(struct visit) visits; /* The result: the leaves that have entries, in order of event. */
    ARRAY(struct visit) nodes;
    ARRAY(struct probe) probes;
};

void walk_release(struct walk *walk);
size_t walk_bytes(const struct walk *walk);

void walk_tree(struct walk *walk, const struct leaf *root, const struct extraction *extraction);
