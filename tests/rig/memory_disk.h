/* A disk in memory, which does a broker's jobs as seulad's would. */
#pragma once

#include "broker/broker.h"

struct memory_file {
    char folder[STREAM_NAME_BYTES_MAX + 1];
    struct file_name name;
    struct buffer contents;
};

/* A zeroed struct is an empty disk with room. */
struct memory_disk {
    ARRAY(struct memory_file) files; /* By folder and name. */
    bool refuses_events;             /* It is full but for its reserve. */
    bool refuses_all;
    bool has_failed; /* Writes give I/O errors. */
    size_t syncs;
};

void memory_disk_release(struct memory_disk *disk);

void memory_disk_run(struct memory_disk *disk, struct disk_job *job);

/* Gives a new broker the streams that are on the disk. */
void memory_disk_restore(struct memory_disk *disk, struct broker *broker);
