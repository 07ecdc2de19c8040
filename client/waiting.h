/* Waiting on a condition until a time of the steady clock. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The clock is read only if there turns out to be a wait, since most calls have none. */
struct patience {
    int64_t timeout_ms; /* Negative for ever. */
    uint64_t deadline_ns;
};

static inline struct patience patience_of(int64_t timeout_ms)
{
    return (struct patience){.timeout_ms = timeout_ms};
}

uint64_t steady_ms(void);

/* Rounded up, and UINT64_MAX for ever. */
uint64_t patience_left_ms(struct patience *patience);

/* False, without waiting, once the time has passed. The wait may end early. */
bool wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, struct patience *patience);
