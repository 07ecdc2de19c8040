/* The limits on one event and one filter. A server's settings fix them, and clients learn them
 * when they connect. A refusal is STATUS_LIMIT, and its message names the setting. */
#pragma once

#include "proto/base/bytes.h"

struct limits {
    uint64_t event_bytes;      /* max-event-size: values and payload, as encoded. */
    uint64_t event_attributes; /* max-attributes: named values outside lists; a list is one. */
    uint64_t event_depth;      /* max-event-depth: the event's own object is the first level. */
    uint64_t filter_bytes;     /* max-filter-size */
    uint64_t filter_depth;     /* max-filter-depth */
};

#define LIMITS_DEFAULT ((struct limits){MIB, 1024, 64, 64 * KIB, 128})

/* No setting may exceed these, so recursion over an event or a filter has a known bound. */
enum {
    EVENT_DEPTH_CEILING = 256,
    FILTER_DEPTH_CEILING = 512
};
#define LIMITS_CEILING                                                                             \
    ((struct limits){64 * MIB, 1 << 20, EVENT_DEPTH_CEILING, 16 * MIB, FILTER_DEPTH_CEILING})
