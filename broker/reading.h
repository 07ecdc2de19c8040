/* Fetches committed records of a stream, from memory or from the disk. */
#pragma once

#include "broker/state.h"

struct reading {
    /* The records are borrowed, and begin at `first`: before the position that was asked for, or
     * after it if that has left the log. If there is a `failure` there are none. */
    void (*done)(void *owner, struct slice records, struct log_place first,
                 const struct error *failure);
    void *owner;
    bool is_for_replica; /* So damage is only reported, or two would ask each other for ever. */

    uint64_t id;
    struct log_place first;
};

/* `position` is committed. If it is in memory, `done` is called from here. */
void reading_begin(struct reading *reading, struct stream *stream, uint64_t position);
void reading_cancel(struct reading *reading, struct stream *stream);

/* Takes the result of a DISK_READ, or a DISK_PATCH that is about to mend what one found. */
void reading_finish_job(struct stream *stream, const struct disk_job *job);

void readings_fail(struct stream *stream, const struct error *failure);
