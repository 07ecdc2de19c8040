/* A run: events in order, each with the subscriptions that it matched. It is the bulk of a
 * matcher's part and of a subscriber's delivery.
 *
 *     run    = (table | entry)*
 *     table  = 0x00 varint(size) names           for the entries that follow
 *     entry  = varint(step) varint(size) event varint(size) group*
 *     group  = varint(subscriber) varint(size) varint(id minus the id before it, or the id)*
 *
 * `step` is the position plus one, less the previous entry's position plus one. */
#pragma once

#include "proto/base/buffer.h"

struct run_entry {
    uint64_t position;
    struct bytes names;
    uint64_t names_serial; /* Entries from one source with the same serial have the same names. */
    struct bytes event;
    struct bytes groups;
};

struct run_group {
    uint64_t subscriber;
    struct bytes ids;
    struct bytes encoded; /* The whole group. */
};

/* A zeroed struct is an empty run. Release `out` when done. */
struct run_writer {
    struct buffer out;
    uint64_t count; /* Of entries. */
    uint64_t end;   /* The last entry's position plus one. */
    size_t names_offset;
    size_t names_size;
    uint64_t names_serial;
};

/* Starts another run in the same memory. */
void run_writer_clear(struct run_writer *writer);

/* Positions must rise. */
void run_write(struct run_writer *writer, const struct run_entry *entry);

/* Appends a group to `groups`. Its `count` ids, which rise, are `stride` bytes apart. */
void run_write_group(struct buffer *groups, uint64_t subscriber, const uint64_t *ids, size_t count,
                     size_t stride);

/* Checks its bounds, so it may read a peer's bytes. It does not look inside events. */
struct run_reader {
    struct cursor cursor; /* Has failed if the run is malformed. */
    uint64_t end;
    struct bytes names;
    uint64_t names_serial; /* Rises with each table. */
};

/* Reads `run` next. Zero the reader before its first use. */
void run_reader_start(struct run_reader *reader, struct bytes run);

/* False at the end. */
MUST_USE bool run_read(struct run_reader *reader, struct run_entry *entry);
MUST_USE bool run_read_group(struct bytes *groups, struct run_group *group);
