/* The one clock of seula-bench. Publishers and subscribers share a process, so their times compare.
 */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline struct timespec clock_moment(uint64_t at_ns)
{
    return (struct timespec){(time_t)(at_ns / NS_PER_S), (long)(at_ns % NS_PER_S)};
}

static inline void clock_sleep_until(uint64_t at_ns)
{
    struct timespec moment = clock_moment(at_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &moment, NULL);
}

static inline double steady_seconds(void)
{
    return 1e-9 * (double)clock_ns();
}

/* Of steady_seconds. */
static inline void sleep_until(double due_s)
{
    clock_sleep_until((uint64_t)(1e9 * due_s));
}
