/* What every part of a run shares: one clock, one source of chance, and the record of what
 * happened.
 *
 * Nothing runs but alarms. Those that are due in the same millisecond ring in a random order. */
#pragma once

#include "proto/base/array.h"
#include "proto/base/buffer.h"
#include "proto/base/must.h"
#include "proto/base/random.h"
#include "tests/sim/tally.h"

/* Its memory must last as long as the stage's. */
struct alarm {
    void (*ring)(void *owner);
    void *owner;
    const uint64_t *not_before_ms; /* May be NULL. This is how a process is stopped. */
    uint64_t due_ms;
    uint64_t serial; /* 0 unless it is set. */
};

struct booking {
    uint64_t due_ms;
    uint64_t lot;
    uint64_t serial;
    struct alarm *alarm;
};

struct stage {
    uint64_t now_ms;
    struct random random;
    ARRAY(struct booking) agenda; /* A heap. An alarm that is moved leaves its old booking. */
    uint64_t booking_count;
    uint64_t rings_this_ms;

    struct buffer history;
    uint64_t noted_ms; /* When it last grew. */
    bool is_shown;     /* It is also printed as it grows. */
    bool shows_frames;
    uint64_t trace; /* A hash of every note, frame and disk job, and of their times. */
    struct tally *tally;
    struct error failure;
};

void stage_release(struct stage *stage);

/* Has it ring at `due_ms`, unless it is set for sooner. UINT64_MAX is never. */
void stage_set(struct stage *stage, struct alarm *alarm, uint64_t due_ms);

static inline void alarm_cancel(struct alarm *alarm)
{
    alarm->serial = 0;
}

/* Rings the next alarm. If none is due by `limit_ms`, that becomes the time, and it gives false. So
 * it does once the run has failed. */
bool stage_step(struct stage *stage, uint64_t limit_ms);

/* Adds a line to the history. The label "-" is the server's, and "#" makes a comment. */
PRINTF_LIKE(3) void stage_note(struct stage *stage, const char *label, const char *format, ...);

void stage_trace(struct stage *stage, struct bytes bytes);

/* Ends the run, unless it has failed already. */
PRINTF_LIKE(2) void stage_fail(struct stage *stage, const char *format, ...);

static inline bool stage_has_failed(const struct stage *stage)
{
    return stage->failure.status != STATUS_OK;
}

static inline void stage_count(struct stage *stage, enum happening happening)
{
    stage->tally->counts[happening]++;
}

/* In [low, high]. */
static inline uint64_t stage_between(struct stage *stage, uint64_t low, uint64_t high)
{
    uint64_t count = high - low + 1;
    MUST(count > 0);
    return low + random_below(&stage->random, count);
}

static inline bool stage_one_in(struct stage *stage, uint64_t count)
{
    return random_below(&stage->random, count) == 0;
}

/* In [0, high], with each power of two about as likely as the next. */
uint64_t stage_up_to(struct stage *stage, uint64_t high);

#define STAGE_PICK(stage, array) ((array)[random_below(&(stage)->random, COUNT_OF(array))])
