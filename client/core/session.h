/* What the client's protocol cores share. Like the server's they have no socket, clock or thread:
 * frames come in through the links, and `changed` tells the owner to look again. */
#pragma once

#include "proto/base/limits.h"
#include "proto/link/links.h"

/* A client's dealings with one server. */
struct session {
    struct links *links;
    uint64_t peer;
    struct limits limits; /* The server's. */
};

struct watcher {
    void (*changed)(void *owner);
    void *owner;
};

static inline void watcher_tell(const struct watcher *watcher)
{
    watcher->changed(watcher->owner);
}

/* Gives the status of a failure that was kept, and copies it to `error`, which may be NULL. */
static inline enum status failure_give(const struct error *failure, struct error *error)
{
    if (failure->status != STATUS_OK && error != NULL) {
        *error = *failure;
    }
    return failure->status;
}
