/* The public client, as its publishers and subscribers see it. */
#pragma once

#include "client/core/exchange.h"
#include "client/error.h"
#include "client/transport.h"
#include "client/waiting.h"
#include "proto/base/roster.h"

struct seula_client {
    struct transport transport;
    pthread_cond_t answered; /* Any greeting or request. */
    uint64_t connect_timeout_ms;
    struct roster publishers;
    struct roster subscribers;
    size_t waiter_count;
    bool has_descriptor; /* Some subscriber has given one out, on which a thread may wait. */
};

static inline void client_lock(seula_client *client)
{
    pthread_mutex_lock(&client->transport.mutex);
}

static inline void client_unlock(seula_client *client)
{
    pthread_mutex_unlock(&client->transport.mutex);
}

/* The rest need the lock. */

bool client_wait(seula_client *client, pthread_cond_t *condition, struct patience *patience);

/* The same, for a subscriber's events. If the client serves nothing else, the caller receives them
 * itself. Whoever wakes it must then call transport_recall too. */
bool client_wait_for_events(seula_client *client, pthread_cond_t *condition,
                            struct patience *patience);

/* A watcher that wakes all who wait on a condition. */
struct watcher client_watcher(pthread_cond_t *condition);
