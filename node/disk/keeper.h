/* Keeps the executor's record in the data folder's file "scaling", for a node without etcd. */
#pragma once

#include <ev.h>

#include "node/disk/folder.h"
#include "proto/base/buffer.h"

#define KEEPER_FILE_NAME "scaling"

struct keeper {
    struct ev_loop *loop;
    struct folder *folder;
    void (*kept)(void *owner, const struct error *failure); /* On the loop. NULL if all is well. */
    void *owner;

    struct buffer record; /* What the file had, until the first keeper_keep. */
    struct error outcome;
    bool is_writing;
    pthread_t writer;
    ev_async has_written;
};

/* The first four fields must be set. It must be closed even if this fails. */
MUST_USE enum status keeper_open(struct keeper *keeper, struct error *error);

/* Waits for a write that has begun. A zeroed one can be closed too. */
void keeper_close(struct keeper *keeper);

/* Writes a copy, off the loop. The last write must have been answered. */
void keeper_keep(void *self, struct bytes record);
