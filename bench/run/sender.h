/* One publisher's thread. With a rate, each event has a time at which it is due, which no stall
 * moves: a sender that is behind sends at once, and the wait counts as latency. */
#pragma once

#include <pthread.h>

#include "bench/run/stage.h"

/* The warm-up, or the measured part. */
struct phase {
    const struct pace *pace; /* NULL is flat out. */
    size_t pace_count;
    uint64_t count; /* Or 0, to go by `duration_ns`. */
    uint64_t duration_ns;
    uint64_t start_ns;
};

enum {
    MARKS_MAX = 1 << 14
};

/* An event whose acknowledgement is to be timed. */
struct mark {
    uint64_t turn;
    uint64_t due_ns;
};

struct sender {
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t turn; /* The next to be sent. */
    _Atomic uint64_t offered;                         /* No later turn can have reached anyone. */
    _Atomic uint64_t acknowledged;
    atomic_bool is_resting; /* It waits for nothing but the clock. */
    atomic_bool is_done;
    bool ran_out_of_time;
    struct error failure; /* Once it is done. STATUS_TIMEOUT if it was stopped while held up. */

    struct stage *stage;
    size_t number;
    void *publisher;
    uint8_t *payload;
    size_t event;
    pthread_t thread;
    const struct phase *phase;
    struct mark *marks; /* A ring. */
    uint64_t marks_added;
    uint64_t marks_taken;
};

/* Close it after a failure too. */
MUST_USE enum status sender_open(struct sender *sender, struct stage *stage, void *session,
                                 size_t number, struct error *error);
void sender_close(struct sender *sender);

/* The thread ends when its part of the phase is acknowledged, or the stage is stopping. */
void sender_start(struct sender *sender, const struct phase *phase);

/* How many events all the senders have due in a phase that has a pace and a duration. */
double phase_events(const struct phase *phase);
