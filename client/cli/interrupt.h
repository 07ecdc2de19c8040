/* SIGINT and SIGTERM as a request to stop, and waiting that such a request cuts short. */
#pragma once

#include <stdbool.h>

/* From now on the signals only ask. If `grace_s` is not 0, the process exits with 0 that long after
 * one, should it be stuck, as in a write that nobody reads. */
void interrupt_catch(unsigned grace_s);

/* For when nothing can get stuck any more, and the exit code is to tell what happened. */
void interrupt_end_grace(void);

bool interrupt_is_pending(void);

enum wakening {
    WOKEN_BY_TIME, /* Or by a signal. */
    WOKEN_BY_INPUT,
    WOKEN_BY_CLOSED_OUTPUT,
};

/* Waits until `input` can be read or nobody reads `output` any more. Either may be -1. */
enum wakening interrupt_wait(int input, int output, double seconds);
