/* The data folder, which one process at a time may hold.
 *
 *     lock                  holds the lock, and the id of the process
 *     cluster               the ids of the folder and of its cluster
 *     scaling               without etcd, the executor's record
 *     reserve               room that is kept for everything but events
 *     streams/NAME/         segments, and perhaps settings and a snapshot
 *     streams/.deleted-N/   a stream on its way out */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "proto/base/status.h"

struct folder {
    int root;
    int lock;
    int streams;
    int reserve;
    size_t reserve_bytes;
    size_t held_bytes;
    pthread_mutex_t mutex; /* For the reserve. */
};

/* Makes the folder if there is none. */
MUST_USE enum status folder_open(struct folder *folder, const char *path, struct error *error);
void folder_close(struct folder *folder);

/* Events are written only while the reserve is held, so a disk that they have filled still has room
 * for subscribers to come and go, and `extra_bytes` for a snapshot. False if there is no room to
 * take it. Any thread may call these.
 */
bool folder_take_reserve(struct folder *folder, size_t extra_bytes);
void folder_release_reserve(struct folder *folder);

/* Removes a folder of files in `streams`. False, with errno set, if it could not. */
bool folder_remove(const struct folder *folder, const char *name);
