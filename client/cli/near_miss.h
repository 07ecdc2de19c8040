/* The one-time warning of `sub`, for filters that ask for what the stream's events do not have.
 *
 * A subscriber never sees the events that fail its filters, so the server is asked which
 * attributes have passed. The first answer that lists any settles the matter: the list only grows,
 * so filters that it satisfies stay satisfied. */
#pragma once

#include "client/cli/remote.h"
#include "proto/filter/advice.h"

struct near_miss {
    struct advice *advice; /* Told of the filters. NULL once the matter is settled. */
    const char *stream;
    uint64_t since; /* Where the subscriber began. */
};

/* Asks, and warns if there is cause. It is only advice, so it reports no failure of its own. */
void near_miss_check(struct near_miss *near_miss, struct remote *remote);

void near_miss_release(struct near_miss *near_miss);
