/* The time, for deadlines and pacing. */
#pragma once

#include <time.h>

/* Seconds since some fixed moment. */
static inline double clock_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
