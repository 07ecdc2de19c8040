/* Threads that take no signals, so that none interrupts their calls, and the main loop gets all. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* Returns 0 or an errno. */
static inline int quiet_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}
