/* One Request to a broker, and its Answer. One that changes something is never sent again once it
 * may have been carried out. */
#pragma once

#include "client/core/route.h"

struct exchange {
    struct route route;
    struct watcher watcher;
    struct buffer question;
    bool is_answered;
    char *json;
    struct error failure;
};

/* Takes a copy of the question. Any failure, now or later, shows in `failure`. */
void exchange_begin(struct exchange *exchange, struct session *session,
                    const Wire__Message *question, struct watcher watcher);

/* The same, of one broker and no other. Its address must last. */
void exchange_begin_at(struct exchange *exchange, struct session *session, const char *address,
                       const Wire__Message *question, struct watcher watcher);

/* Accepts a zeroed struct. */
void exchange_release(struct exchange *exchange);

/* Whether the command's `name` is the id or address of a node, rather than a stream's. */
static inline bool command_is_of_node(struct bytes command)
{
    return bytes_equal(command, bytes_from_text("node-drain"));
}

static inline bool exchange_is_settled(const struct exchange *exchange)
{
    return exchange->is_answered || exchange->failure.status != STATUS_OK;
}
