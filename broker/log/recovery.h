/* Rebuilds a log from its segments, and tells a torn tail from damage.
 *
 * A crash can tear only the last group of records, which nobody was told of. Those are cut.
 * Anything else that is wrong may have been acknowledged, so it is reported and nothing is cut. */
#pragma once

#include "broker/log/log.h"
#include "proto/event/names.h"

struct segment_file {
    uint64_t first; /* From its name. */
    struct bytes contents;
    bool is_last;
};

/* Is shown each record. `names` is the table of one that holds events. */
struct recovery_observer {
    void (*see)(void *owner, const struct record *record, const struct names *names);
    void *owner;
};

/* Adds the next segment to `log`, or what a snapshot has left out of it. On success the file must
 * be cut to `*kept_bytes`, or removed if that is 0. A failure's message says where. */
MUST_USE enum status recovery_read(struct log *log, const struct segment_file *file,
                                   const struct recovery_observer *observer, size_t *kept_bytes,
                                   struct error *error);
