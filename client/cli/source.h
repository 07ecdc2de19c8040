/* A file or a pipe that the user named, where "-" is standard input. One that cannot be opened is a
 * wrong call: STATUS_INVALID. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/base/status.h"

struct source {
    const char *name; /* For messages. */
    int fd;
    bool is_regular;
    bool is_terminal;
    uint8_t chunk[64 * KIB];
};

/* Finds out whether it could be opened, without disturbing a pipe. `size_bytes` takes the size of
 * a regular file, and otherwise 0. */
MUST_USE enum status source_check(const char *path, uint64_t *size_bytes, struct error *error);

/* Close it after a success only. */
MUST_USE enum status source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Gives what has arrived, until the next call. That is nothing after a short silence or an
 * interrupt. STATUS_END when there will be no more. */
MUST_USE enum status source_read(struct source *source, struct bytes *chunk, struct error *error);
