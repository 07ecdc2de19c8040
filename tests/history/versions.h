/* The lists of filters that a subscriber may have had, as a tree.
 *
 * Each change, in turn, gives every version that may be the latest a child. One whose outcome
 * nobody learnt gives it two. A branch dies when an answer, such as a first id, contradicts it. */
#pragma once

#include "tests/history/model.h"

struct held_filter {
    uint64_t id;
    const struct filter *filter;
};

struct version {
    size_t parent;
    bool exists;
    bool is_viable; /* It leads to a version that may be the last. */
    ARRAY(struct held_filter) filters;
    uint64_t list_id;
    uint64_t next_id;
    uint64_t call_line; /* It holds for no event that was in the log before this... */
    uint64_t over_line; /* ...nor for one that was published after this. */
};

/* The root comes first, parents before their children, and children in their parents' order. */
struct versions {
    ARRAY(struct version) all;
};

void versions_build(struct versions *versions, struct history *history,
                    const struct subscriber *subscriber);
void versions_release(struct versions *versions);

/* Whether exactly these ids match, by plain evaluation. A NULL sighting has none. */
bool version_explains(const struct version *version, const struct fact *fact,
                      const struct sighting *sighting);
