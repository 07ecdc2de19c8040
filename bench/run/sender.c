#include "bench/run/sender.h"

#include <math.h>
#include <sys/prctl.h>

#include "bench/common/clock.h"
#include "bench/run/receiver.h"
#include "bench/run/stamp.h"
#include "proto/base/must.h"

enum {
    BURST = 16, /* Events between two looks at the clock, at most. */
    WINDOW_BYTES_MAX = 32 << 20
};

#define NAP_LEAST_NS (50 * NS_PER_US) /* To wake more often would cost much of a core. */
#define NAP_MOST_NS (50 * NS_PER_MS)
#define LOOK_EVERY_NS (100 * NS_PER_US) /* For acknowledgements, and for room in the window. */
#define GRACE_NS NS_PER_S               /* To catch up in, when a phase's time is over. */

enum status sender_open(struct sender *sender, struct stage *stage, void *session, size_t number,
                        struct error *error)
{
    uint64_t turn = first_turn(stage->plan, number);
    *sender = (struct sender){.turn = turn,
                              .stage = stage,
                              .number = number,
                              .payload = must_allocate(stage->payload.size),
                              .event = turn,
                              .marks = must_allocate(MARKS_MAX * sizeof(struct mark))};
    memcpy(sender->payload, stage->payload.data, stage->payload.size);
    void *publisher = NULL;
    enum status status = stage->system->publisher_open(session, number, &publisher, error);
    sender->publisher = status == STATUS_OK ? publisher : NULL;
    return status;
}

void sender_close(struct sender *sender)
{
    if (sender->publisher != NULL) {
        sender->stage->system->publisher_close(sender->publisher);
    }
    free(sender->payload);
    free(sender->marks);
}

static double rate_at(const struct phase *phase, double at_s)
{
    const struct pace *from = phase->pace;
    for (const struct pace *to = from + 1; to < phase->pace + phase->pace_count; from = to++) {
        if (at_s < to->at_s) {
            return from->events_per_s + (to->events_per_s - from->events_per_s) *
                                            (at_s - from->at_s) / (to->at_s - from->at_s);
        }
    }
    return from->events_per_s;
}

double phase_events(const struct phase *phase)
{
    double end_s = 1e-9 * (double)phase->duration_ns;
    double events = 0;
    for (size_t i = 0; i < phase->pace_count; i++) {
        double from_s = fmin(phase->pace[i].at_s, end_s);
        double to_s = i + 1 < phase->pace_count ? fmin(phase->pace[i + 1].at_s, end_s) : end_s;
        events += (to_s - from_s) * rate_at(phase, (from_s + to_s) / 2);
    }
    return events;
}

static void note_acknowledgements(struct sender *sender)
{
    struct stage *stage = sender->stage;
    if (sender->marks_taken == sender->marks_added) {
        return;
    }
    uint64_t count = stage->system->acknowledged(sender->publisher);
    if (count == sender->acknowledged) {
        return;
    }
    count_set(&sender->acknowledged, count);
    uint64_t end = first_turn(stage->plan, sender->number) + count;
    uint64_t now_ns = clock_ns();
    for (; sender->marks_taken < sender->marks_added; sender->marks_taken++) {
        const struct mark *mark = &sender->marks[sender->marks_taken % MARKS_MAX];
        if (mark->turn >= end) {
            break;
        }
        histogram_add(&stage->acknowledgement, now_ns - mark->due_ns);
    }
}

static void begin_burst(struct sender *sender, uint64_t due_ns)
{
    count_set(&sender->offered, sender->turn + BURST);
    if (sender->stage->system->acknowledged != NULL &&
        sender->marks_added - sender->marks_taken < MARKS_MAX) {
        sender->marks[sender->marks_added++ % MARKS_MAX] = (struct mark){sender->turn, due_ns};
    }
}

static enum status send_one(struct sender *sender, uint64_t due_ns)
{
    const struct stage *stage = sender->stage;
    uint64_t turn = sender->turn;
    stamp_write(sender->payload, (struct stamp){sender->number, turn, due_ns});
    enum status status;
    do {
        status = stage->system->publish(sender->publisher, sender->event,
                                        bytes_of(sender->payload, stage->payload.size),
                                        &sender->failure);
    } while (status == STATUS_TIMEOUT && !stage->is_stopping);
    if (status == STATUS_OK) {
        count_set(&sender->turn, turn + 1);
        sender->event =
            sender->event + 1 < stage->plan->workload->events.count ? sender->event + 1 : 0;
    }
    return status;
}

static enum status nap(struct sender *sender, uint64_t now_ns, uint64_t until_ns)
{
    const struct system *system = sender->stage->system;
    enum status status =
        system->push == NULL ? STATUS_OK : system->push(sender->publisher, &sender->failure);
    bool awaits_acknowledgement = sender->marks_taken < sender->marks_added;
    clock_sleep_until(
        MIN(until_ns, now_ns + (awaits_acknowledgement ? LOOK_EVERY_NS : NAP_MOST_NS)));
    return status;
}

/* The turn at which its part of the phase ends. */
static uint64_t find_end(const struct sender *sender)
{
    uint64_t publishers = sender->stage->plan->publishers;
    uint64_t count = sender->phase->count;
    return count == 0 ? UINT64_MAX
                      : sender->turn + count / publishers + (sender->number < count % publishers);
}

/* The first turn that the window does not allow. */
static uint64_t find_limit(const struct sender *sender)
{
    const struct plan *plan = sender->stage->plan;
    const struct tape *tape = &plan->workload->events;
    uint64_t event_bytes = plan->payload_bytes + tape->batches.size / tape->count;
    uint64_t window = MIN(plan->window, WINDOW_BYTES_MAX / event_bytes) / plan->publishers;
    uint64_t slowest = sender->turn;
    for (size_t i = 0; i < plan->subscribers; i++) {
        uint64_t awaited = receiver_awaited(&sender->stage->receivers[i], sender->number);
        slowest = MIN(slowest, awaited);
    }
    return slowest + MAX(window, 1);
}

static enum status send_flat_out(struct sender *sender)
{
    const struct phase *phase = sender->phase;
    uint64_t end = find_end(sender);
    uint64_t limit = 0;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && sender->turn < end && !sender->stage->is_stopping) {
        note_acknowledgements(sender);
        uint64_t now_ns = clock_ns();
        if (phase->count == 0 && now_ns >= phase->start_ns + phase->duration_ns) {
            break;
        }
        if (sender->turn >= limit && sender->turn >= (limit = find_limit(sender))) {
            status = nap(sender, now_ns, now_ns + LOOK_EVERY_NS);
            continue;
        }
        begin_burst(sender, now_ns);
        uint64_t count = MIN(MIN(limit, end) - sender->turn, BURST);
        for (; status == STATUS_OK && count > 0; count--) {
            status = send_one(sender, now_ns);
        }
    }
    return status;
}

/* When its next event is due, from the phase's start, and how long after the last. */
struct beat {
    double due_ns;
    double gap_ns;
    uint64_t end;
};

static bool has_next(const struct sender *sender, const struct beat *beat)
{
    double margin_ns = beat->gap_ns / (double)sender->stage->plan->publishers / 2;
    return sender->phase->count > 0 ? sender->turn < beat->end
                                    : beat->due_ns + margin_ns < (double)sender->phase->duration_ns;
}

static uint64_t due_of(const struct sender *sender, const struct beat *beat)
{
    return sender->phase->start_ns + (uint64_t)beat->due_ns;
}

static enum status send_what_is_due(struct sender *sender, struct beat *beat, uint64_t now_ns)
{
    struct stage *stage = sender->stage;
    beat->gap_ns =
        1e9 * (double)stage->plan->publishers / rate_at(sender->phase, 1e-9 * beat->due_ns);
    histogram_add(&stage->sending, now_ns - due_of(sender, beat));
    begin_burst(sender, due_of(sender, beat));
    enum status status;
    size_t sent = 0;
    do {
        status = send_one(sender, due_of(sender, beat));
        beat->due_ns += beat->gap_ns;
    } while (status == STATUS_OK && ++sent < BURST && due_of(sender, beat) <= now_ns &&
             has_next(sender, beat));
    return status;
}

static enum status send_paced(struct sender *sender)
{
    const struct phase *phase = sender->phase;
    struct beat beat = {.due_ns = 1e9 * (double)sender->number / rate_at(phase, 0),
                        .end = find_end(sender)};
    enum status status = STATUS_OK;
    while (status == STATUS_OK && has_next(sender, &beat) && !sender->stage->is_stopping) {
        note_acknowledgements(sender);
        uint64_t now_ns = clock_ns();
        if (now_ns < due_of(sender, &beat)) {
            bool is_brisk = beat.gap_ns < NAP_LEAST_NS;
            sender->is_resting = true;
            status = nap(sender, now_ns, is_brisk ? now_ns + NAP_LEAST_NS : due_of(sender, &beat));
            sender->is_resting = false;
        } else if (phase->count == 0 && now_ns > phase->start_ns + phase->duration_ns + GRACE_NS) {
            sender->ran_out_of_time = true;
            break;
        } else {
            status = send_what_is_due(sender, &beat, now_ns);
        }
    }
    return status;
}

static void *send_phase(void *argument)
{
    struct sender *sender = argument;
    struct stage *stage = sender->stage;
    prctl(PR_SET_TIMERSLACK, 1UL); /* Or each nap would run over by up to 50 us. */
    enum status status = sender->phase->pace == NULL ? send_flat_out(sender) : send_paced(sender);
    if (status == STATUS_OK) {
        do {
            status = stage->system->flush(sender->publisher, &sender->failure);
            note_acknowledgements(sender);
        } while (status == STATUS_TIMEOUT && !stage->is_stopping);
    }
    sender->failure.status = status;
    sender->is_done = true;
    sem_post(&stage->news);
    return NULL;
}

void sender_start(struct sender *sender, const struct phase *phase)
{
    sender->phase = phase;
    sender->is_done = sender->ran_out_of_time = false;
    MUST(pthread_create(&sender->thread, NULL, send_phase, sender) == 0);
}
