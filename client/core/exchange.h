/* One question to a broker and its answer: Hello and Welcome, or Request and Answer. */
#pragma once

#include "client/core/session.h"

struct exchange {
    struct watcher watcher;
    struct link *link;
    bool is_answered;
    struct limits limits; /* From a Welcome. */
    char *json;           /* From an Answer. */
    struct error failure;
};

/* Any failure, now or later, shows in `failure`. */
void exchange_begin(struct exchange *exchange, const struct session *session,
                    const Wire__Message *question, struct watcher watcher);
void exchange_release(struct exchange *exchange);

struct limits limits_of_welcome(const Wire__Welcome *welcome);

static inline bool exchange_is_settled(const struct exchange *exchange)
{
    return exchange->is_answered || exchange->failure.status != STATUS_OK;
}
