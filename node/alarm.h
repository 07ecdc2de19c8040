/* Has a libev loop turn again by a deadline, for a host that does its work before each wait. */
#pragma once

#include <ev.h>
#include <stdint.h>

struct alarm {
    ev_idle keep_turning;
    ev_timer deadline;
};

void alarm_init(struct alarm *alarm);

/* A deadline that has passed keeps the loop from waiting. DEADLINE_NEVER turns the alarm off, which
 * a zeroed one accepts too. */
void alarm_set(struct alarm *alarm, struct ev_loop *loop, uint64_t deadline_ms, uint64_t now_ms);
