/* The events that a run publishes. Each is made from a number n, and says who published it:
 *
 *     {"by": "p", "i": 0, "n": 17, "v": 7, "h": 42, "word": "fir", "k": 1, "size": 0}
 *
 * `i` counts the publisher's events, `v` is n's last digit, and `size` is that of the payload. The
 * rest look random: `h` is below 100, and the key `k` is below 4, or missing from one in eight. */
#pragma once

#include "proto/event/builder.h"

struct specimen {
    uint64_t n;
    size_t payload_bytes;
};

/* Valid until the builder next changes. */
struct event specimen_build(struct event_builder *builder, const char *by, uint64_t index,
                            struct specimen specimen);

uint64_t specimen_number(const struct event *event, const char *name);

/* A history holds no payloads, so they are checked here. */
bool specimen_has_its_payload(const struct event *event);
