/* A lane is one owner's cubes of one stream: the filters that they need, and the work that waits.
 *
 * Its cubes never change. To move them, a leader loads new lanes beside the old and then begins a
 * pass on those. A lane sees only committed records, so the next leader can take it over. */
#pragma once

#include "matcher/fanout.h"
#include "matcher/index/sieve/sieve.h"
#include "proto/base/fifo.h"

enum work_kind {
    WORK_FILTERS,
    WORK_RECORDS,
    WORK_RUN,
};

struct work {
    enum work_kind kind;
    struct slice bulk;
    uint64_t end;
    size_t cost;
    bool is_awaited;
    uint64_t committed_ns; /* These two are of a window. */
    uint64_t received_ns;
};

struct lane {
    struct matcher *matcher;
    uint64_t id;
    struct cubes *cubes;
    struct sieve *sieve;

    struct link *leader; /* NULL in an orphan. */
    uint32_t epoch;
    uint64_t orphaned_ms;

    FIFO(struct work) work; /* Bounded by the leader's credit. */
    bool is_loaded;
    uint64_t known_end; /* It has, or has queued, every change below this. */
    uint64_t floor;
    bool sweep_due;
    /* New filters wait for others, and go into the index together: when an event or the leader
     * needs them, or else when a change is complete and there is nothing else to do. */
    bool indexing_due;
    bool is_indexing; /* It does nothing else meanwhile. */

    uint64_t pass;
    struct fanout *fanout; /* NULL unless it is in a pass. */
    uint64_t queued_end;
    struct sifting sifting; /* In the first work. */
    struct run_writer part;
    struct effort effort;

    struct roster *roster; /* Of those that have work, or NULL. */
    struct roster_place busy_place;
    struct roster_place orphan_place;
};

MUST_USE enum status lane_accept(struct matcher *matcher, struct link *link,
                                 const Wire__OpenLane *open, struct error *error);
void lane_free(struct lane *lane);

/* Does a short piece of its work. */
void lane_work(struct lane *lane);
