#include "client/waiting.h"

#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static uint64_t steady_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t steady_ms(void)
{
    return steady_ns() / NS_PER_MS;
}

uint64_t patience_left_ms(struct patience *patience)
{
    if (patience->timeout_ms <= 0) {
        return patience->timeout_ms < 0 ? UINT64_MAX : 0;
    }
    uint64_t now_ns = steady_ns();
    if (patience->deadline_ns == 0) {
        patience->deadline_ns = now_ns + (uint64_t)patience->timeout_ms * NS_PER_MS;
    }
    return now_ns >= patience->deadline_ns ? 0 : (patience->deadline_ns - now_ns) / NS_PER_MS + 1;
}

bool wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, struct patience *patience)
{
    if (patience->timeout_ms < 0) {
        pthread_cond_wait(condition, mutex);
        return true;
    }
    if (patience_left_ms(patience) == 0) {
        return false;
    }
    struct timespec deadline = {(time_t)(patience->deadline_ns / NS_PER_S),
                                (long)(patience->deadline_ns % NS_PER_S)};
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline);
    return true;
}
