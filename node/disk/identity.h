/* The file "cluster" in the data folder, which says whose the folder is.
 *
 *     "SEULACLU"  u32 version  u64 disk  u64 cluster  u64 XXH3 of the bytes before */
#pragma once

#include <stdint.h>

#include "node/disk/folder.h"

#define IDENTITY_FILE_NAME "cluster"

struct identity {
    uint64_t disk;
    uint64_t cluster; /* 0 until the folder has joined one. */
};

/* Zeros if there is no such file. */
MUST_USE enum status identity_read(const struct folder *folder, struct identity *identity,
                                   struct error *error);

/* Replaces the file atomically, and syncs. */
MUST_USE enum status identity_write(struct folder *folder, const struct identity *identity,
                                    struct error *error);
