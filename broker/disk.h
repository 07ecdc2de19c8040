/* The work that a broker asks of a disk. Its host does each job off the loop and hands it back.
 *
 * A job concerns one file in one stream's folder. A stream has at most one job out for its log,
 * and one for its other files, besides those that read or patch. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/slice.h"
#include "proto/base/stream_name.h"

enum {
    FILE_NAME_BYTES = 32
};

/* What a host adds to the name of a file that it is writing, until it replaces the old one. */
#define DRAFT_SUFFIX ".new"

struct file_name {
    char text[FILE_NAME_BYTES];
};

enum disk_action {
    DISK_APPEND,  /* Writes `pieces` at `offset` and syncs it all. At offset 0 it makes the file. */
    DISK_REPLACE, /* Makes `pieces` the whole file, atomically, and syncs. */
    DISK_CUT,     /* Cuts the file to `offset` and syncs that. At offset 0 it removes the file. */
    DISK_PATCH,   /* Writes `pieces` over what the file has at `offset`, and syncs. */
    DISK_READ,    /* Reads `size` bytes from `offset` into one piece. */
    DISK_UNLINK,  /* Removes the file, if it is there, and syncs that. */
    DISK_REMOVE,  /* Removes the whole folder, atomically. */
};

struct disk_job {
    enum disk_action action;
    char folder[STREAM_NAME_BYTES_MAX + 1];
    struct file_name file;
    uint64_t offset;
    size_t size;
    ARRAY(struct slice) pieces;
    bool sets_aside; /* A folder that is removed is kept, under a name that no stream can have. */
    bool skips_sync; /* An append that is not at offset 0 may be left to a later one's sync. */
    bool has_events; /* Events may not use the room that the host keeps for everything else... */
    uint64_t spare_bytes; /* ...which should allow for a snapshot of this size. */

    /* The result. After STATUS_DAMAGED the file cannot be trusted; any other failure left it as it
     * was. */
    struct error error;
    uint64_t sync_ns; /* What an append's sync took, or 0. */

    /* For the broker alone. */
    uint64_t stream;
    uint64_t position;
    uint64_t reading;
};

struct disk {
    void (*submit)(void *host, struct disk_job *job);
    void *host;
};

static inline void disk_job_free(struct disk_job *job)
{
    for (size_t i = 0; i < job->pieces.count; i++) {
        slice_release(&job->pieces.items[i]);
    }
    ARRAY_RELEASE(&job->pieces);
    free(job);
}
