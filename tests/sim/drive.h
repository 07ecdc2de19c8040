/* A node's disk. A job takes time to be written, and more to be synced. What lies between outlasts
 * the process, but not the power. */
#pragma once

#include "tests/rig/memory_disk.h"
#include "tests/sim/stage.h"

struct running_job {
    struct disk_job *job;
    bool is_written;
    uint64_t due_ms;
};

/* A file whose end is only in the kernel. */
struct dirty_file {
    struct name folder;
    struct file_name name;
    size_t synced_bytes;
};

struct drive {
    struct stage *stage;
    uint64_t delay_ms; /* The most that either half of a job takes. */
    void (*finish)(void *owner, struct disk_job *job);
    void *owner;

    uint64_t full_until_ms;   /* It has no room for events... */
    uint64_t jammed_until_ms; /* ...or for anything. */
    uint64_t hung_until_ms;   /* A job that begins before then waits for it. */
    struct memory_disk cache;
    ARRAY(struct dirty_file) dirty;
    ARRAY(struct running_job) jobs;
    struct alarm alarm;
};

/* The first four members are set. No job ends before `*stalled_until_ms`. */
void drive_begin(struct drive *drive, const uint64_t *stalled_until_ms);
void drive_release(struct drive *drive);

void drive_submit(struct drive *drive, struct disk_job *job);

/* The process has ended. A write that it was making may be half done. */
void drive_abandon_jobs(struct drive *drive);

/* Each file loses any part of what was not synced: its end, or some sectors. */
void drive_lose_power(struct drive *drive);

void drive_restore(struct drive *drive, struct broker *broker);

/* Changes one byte of one file. */
void drive_rot(struct drive *drive);
