#include "controller/detection/balance.h"

#include <math.h>

#include "proto/cubes/hpartition.h"

enum {
    JUDGED_EVENTS_EACH = 256,
    WAIT_MS_MIN = 2000,
    WAIT_MS_MAX = 300000
};

static bool is_stale(const Wire__Report *report)
{
    bool has_more_filters = report->filters > 2 * report->planned_filters;
    bool has_more_events = report->planned_events < HPARTITION_EVENTS_MAX / 4 &&
                           report->stream_events > 4 * report->planned_events;
    return has_more_filters || has_more_events;
}

static void forget_events(struct balance *balance)
{
    memset(balance->events, 0, sizeof balance->events);
}

/* Chance alone leaves a count within three standard deviations of the mean. */
static bool is_uneven(struct balance *balance)
{
    double mean = 0;
    double most = 0;
    for (size_t i = 0; i < balance->count; i++) {
        mean += (double)balance->events[i] / (double)balance->count;
        most = fmax(most, (double)balance->events[i]);
    }
    if (mean < JUDGED_EVENTS_EACH) {
        return false;
    }
    forget_events(balance);
    bool is_too_many = most > BALANCE_UNEVEN * mean + 3 * sqrt(mean);
    balance->wait_ms = is_too_many ? balance->wait_ms : balance->wait_ms / 2;
    return is_too_many;
}

bool balance_judge(struct balance *balance, const Wire__Report *report, uint64_t now_ms)
{
    if (report->n_events != balance->count) {
        *balance = (struct balance){.count = MIN(report->n_events, (size_t)OWNERS_MAX)};
    }
    for (size_t i = 0; i < balance->count; i++) {
        balance->events[i] += report->events[i];
    }
    if (!(is_uneven(balance) || is_stale(report)) || now_ms < balance->due_ms) {
        return false;
    }
    forget_events(balance);
    balance->wait_ms = MIN(MAX(2 * balance->wait_ms, (uint64_t)WAIT_MS_MIN), (uint64_t)WAIT_MS_MAX);
    balance->due_ms = now_ms + balance->wait_ms;
    return true;
}
