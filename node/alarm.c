#include "node/alarm.h"

#include "proto/link/links.h"

/* These two only wake the loop, which then takes a turn. */
static void on_idle(struct ev_loop *loop, ev_idle *watcher, int events)
{
    (void)loop;
    (void)watcher;
    (void)events;
}

static void on_deadline(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop;
    (void)watcher;
    (void)events;
}

void alarm_init(struct alarm *alarm)
{
    ev_idle_init(&alarm->keep_turning, on_idle);
    ev_timer_init(&alarm->deadline, on_deadline, 0, 0);
}

void alarm_set(struct alarm *alarm, struct ev_loop *loop, uint64_t deadline_ms, uint64_t now_ms)
{
    ev_timer_stop(loop, &alarm->deadline);
    if (deadline_ms <= now_ms) {
        ev_idle_start(loop, &alarm->keep_turning);
        return;
    }
    ev_idle_stop(loop, &alarm->keep_turning);
    if (deadline_ms != DEADLINE_NEVER) {
        ev_now_update(loop);
        ev_timer_set(&alarm->deadline, (double)(deadline_ms - now_ms) / 1000, 0);
        ev_timer_start(loop, &alarm->deadline);
    }
}
