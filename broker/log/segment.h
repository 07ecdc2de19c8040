/* A segment is one file of a log: a header, then whole records with no holes between positions.
 *
 *      0  "SEULALOG"       12  u32 zero           24  u64 the first position
 *      8  u32 version      16  u64 incarnation    32  u64 XXH3 of the bytes before it
 *
 * Its name is its first position in 20 digits, and ".log". */
#pragma once

#include "broker/disk.h"

enum {
    SEGMENT_VERSION = 1,
    SEGMENT_HEADER_BYTES = 40
};

struct segment_header {
    uint64_t incarnation;
    uint64_t first;
};

void segment_header_encode(const struct segment_header *header, uint8_t *to);

/* STATUS_DAMAGED if it is cut short or wrong, and STATUS_PROTOCOL if it is of a later version. */
MUST_USE enum status segment_header_decode(struct bytes file, struct segment_header *header,
                                           struct error *error);

struct file_name segment_name(uint64_t first);

/* False if `name` is not a segment's. */
MUST_USE bool segment_name_parse(const char *name, uint64_t *first);
