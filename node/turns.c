#include "node/turns.h"

#include <sys/random.h>
#include <unistd.h>

#include "node/disk/clock.h"
#include "node/say.h"
#include "proto/base/footprint.h"
#include "proto/base/must.h"

/* The roles work for about this long before the socket and the disk are looked at again. */
#define TURN_NS UINT64_C(500000)
#define NS_PER_MS UINT64_C(1000000)

static uint64_t read_cpu_ns(void)
{
    return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static uint64_t read_process_cpu_ns(void)
{
    return read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static uint64_t read_unix_ns(void)
{
    return read_clock_ns(CLOCK_REALTIME);
}

static uint64_t read_resident_bytes(void)
{
    return footprint_of(getpid()).resident_bytes;
}

struct switchboard_config turns_usual_config(const struct settings *settings)
{
    struct switchboard_config config = {.cluster = {.timeout_ms = settings->node_timeout_ms,
                                                    .read_clock_ns = read_unix_ns,
                                                    .notify = say_notice},
                                        .settings = settings->broker,
                                        .delivery = settings->delivery,
                                        .events_per_s_max = settings->events_per_s_max,
                                        .read_cpu_ns = read_cpu_ns,
                                        .read_process_cpu_ns = read_process_cpu_ns,
                                        .read_resident_bytes = read_resident_bytes};
    MUST(getrandom(&config.cluster.seed, sizeof(uint64_t), 0) == sizeof(uint64_t));
    return config;
}

static void take_turn(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct turns *turns = watcher->data;
    if (turns->must_stop != NULL && turns->must_stop(turns->owner)) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    uint64_t began_ns = read_clock_ns(CLOCK_MONOTONIC);
    struct moment now = {began_ns / NS_PER_MS, read_clock_ns(CLOCK_REALTIME) / NS_PER_MS};
    /* This step comes first so that what arrives is stamped with the right time. */
    switchboard_step(turns->board, now);
    turns->receive(turns->owner);
    uint64_t deadline_ms;
    do {
        deadline_ms = switchboard_step(turns->board, now);
    } while (deadline_ms <= now.steady_ms && read_clock_ns(CLOCK_MONOTONIC) - began_ns < TURN_NS);

    if (turns->drained_by_ms != DEADLINE_NEVER &&
        (switchboard_has_left(turns->board) || now.steady_ms >= turns->drained_by_ms)) {
        if (turns->drained_by_ms != 0 && !switchboard_has_left(turns->board)) {
            say_warning("drain-timeout has passed, with work still to hand over");
        }
        ev_break(loop, EVBREAK_ALL);
    }
    bool has_more = turns->has_more != NULL && turns->has_more(turns->owner);
    alarm_set(&turns->alarm, loop, has_more ? 0 : MIN(deadline_ms, turns->drained_by_ms),
              now.steady_ms);
}

void turns_start(struct turns *turns, struct switchboard *board)
{
    turns->board = board;
    turns->drained_by_ms = DEADLINE_NEVER;
    alarm_init(&turns->alarm);
    ev_prepare_init(&turns->before_wait, take_turn);
    turns->before_wait.data = turns;
    ev_prepare_start(turns->loop, &turns->before_wait);
}

void turns_stop(struct turns *turns)
{
    ev_prepare_stop(turns->loop, &turns->before_wait);
    alarm_set(&turns->alarm, turns->loop, DEADLINE_NEVER, 0);
}

void turns_drain(struct turns *turns, uint64_t limit_ms)
{
    uint64_t end_ms = limit_ms == 0 ? 0 : read_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS + limit_ms;
    turns->drained_by_ms = MIN(turns->drained_by_ms, end_ms);
    switchboard_leave(turns->board);
}
