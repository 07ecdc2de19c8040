/* A small file at the top of the data folder, which is only ever replaced whole.
 *
 *     8 bytes of magic  u32 version  the content  u64 XXH3 of the bytes before */
#pragma once

#include "node/disk/folder.h"
#include "proto/base/buffer.h"

struct sealed_file {
    const char *name;
    const char *magic;
    size_t least_bytes; /* Of content. */
    size_t most_bytes;
};

/* `content` is left empty if there is no such file. It must be released even after a failure. */
MUST_USE enum status sealed_read(const struct folder *folder, const struct sealed_file *file,
                                 struct buffer *content, struct error *error);

/* Replaces the file atomically, and syncs. Any thread may call it. */
MUST_USE enum status sealed_write(struct folder *folder, const struct sealed_file *file,
                                  struct bytes content, struct error *error);
