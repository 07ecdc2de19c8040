/* The file that says whose copy of a stream a folder holds, in a cluster.
 *
 *     "SEULACPY"  u32 version  u64 disk  u64 incarnation  u64 XXH3 | u64 id  u64 XXH3
 *
 * Each hash is of all the bytes before it. A copy that may have lost writes loses its id, by having
 * the file cut at the bar. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/status.h"

#define COPY_FILE_NAME "copy"

enum {
    COPY_FILE_BYTES_WITHOUT_ID = 36
};

struct copy_file {
    uint64_t disk; /* 0 until the cluster has the stream. */
    uint64_t incarnation;
    uint64_t id; /* 0 for none. */
};

void copy_file_encode(const struct copy_file *copy, struct buffer *out);
MUST_USE enum status copy_file_decode(struct bytes file, struct copy_file *copy,
                                      struct error *error);
