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

static inline bool client_wait(seula_client *client, pthread_cond_t *condition,
                               struct patience *patience)
{
    return wait_on(condition, &client->transport.mutex, patience);
}

/* A watcher that wakes all who wait on a condition. */
struct watcher client_watcher(pthread_cond_t *condition);
