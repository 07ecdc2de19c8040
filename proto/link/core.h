/* What a host needs of a role. A core has no socket, clock, thread, file or global: frames come in
 * through its links, time through `step`, and frames go out through its outlet. */
#pragma once

#include "proto/link/links.h"

struct moment {
    uint64_t steady_ms; /* Never goes back. Deadlines are in this. */
    uint64_t unix_ms;
};

struct core {
    void *self;
    struct links *links;

    /* Does a short piece of the work that has come since the last step, which is how batches follow
     * the load with no timer. Returns when to call it again even if nothing comes: now, if there is
     * more to do. */
    uint64_t (*step)(void *self, struct moment now);

    /* Whether it has passed on everything that it was given. NULL if it always has. */
    bool (*is_idle)(const void *self);
};
