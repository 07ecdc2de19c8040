/* Makes up a run from its seed: settings, and then a mix of clients' calls and faults.
 *
 * Each seed leaves out some kinds of move and favours others, since a run that has some of
 * everything is too busy to get far into any one corner. */
#pragma once

#include "tests/sim/command.h"

/* It finishes the world. */
void improvise(struct world *world);

/* The rest is for the files that hold the moves. */

struct improviser {
    struct world *world;
    struct stage *stage;
    size_t payload_bytes;  /* The largest. */
    uint64_t harm_ms;      /* The longest that a fault lasts. */
    bool has_crowds;       /* Some changes have too many filters for one chunk. */
    bool has_few_replicas; /* Then no disk goes bad. */
    size_t bad_disk;       /* The number of the only node whose disk does, or 0. */
    uint64_t next_n;
    uint64_t published_bytes;
};

struct move {
    void (*make)(struct improviser *improviser);
    uint64_t weight;
};

/* Each ends with a NULL move. */
extern const struct move workload_moves[];
extern const struct move harmful_moves[];
extern const struct move cluster_moves[];
extern const struct move cloud_moves[];

/* Keeps a publisher and a subscriber to everything going, so that little happens unseen. */
void workload_keep_up(struct improviser *improviser);

/* One of those that fit, or NULL. */
struct process *improviser_pick(struct improviser *improviser, bool (*fits)(struct process *));

/* A word for some of the nodes. */
struct name improviser_pick_nodes(struct improviser *improviser);
