#include "bench/run/load.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "bench/common/clock.h"
#include "bench/common/progress.h"
#include "bench/run/cast.h"
#include "proto/base/must.h"

#define TICK_NS (250 * NS_PER_MS)
#define DRAIN_LOOK_NS (500 * NS_PER_US)

/* A rate is missed if the run takes longer than planned by this share, and by this time too. */
#define OVERRUN_SHARE 0.02
#define OVERRUN_S 0.25

enum {
    TICKS_BETWEEN_USAGES = 4,
    TICKS_MAX = 4096 /* Past this, pairs of them merge. */
};

struct run {
    const struct plan *plan;
    struct cast *cast;
    struct result *result;
    struct histogram *delivery; /* Of the measured part. */

    struct phase phase;
    bool is_measured;
    bool has_stalled;
    struct tally tally; /* At `tally_ns`, the latest tick. */
    uint64_t tally_ns;
    uint64_t moved_ns;
    uint64_t ticks;
    uint64_t ticks_in_one; /* Of the result's. */
};

static bool read_usage(struct run *run, struct usage *server, struct usage *generator)
{
    const struct system *system = run->cast->stage.system;
    struct result *result = run->result;
    struct error unwanted;
    *server = *generator = (struct usage){0};
    bool is_known =
        system->usage != NULL && system->usage(run->cast->session, server, &unwanted) == STATUS_OK;
    MUST(usage_of_process(getpid(), generator, NULL) == STATUS_OK);
    result->server.resident_bytes = MAX(result->server.resident_bytes, server->resident_bytes);
    result->generator.resident_bytes =
        MAX(result->generator.resident_bytes, generator->resident_bytes);
    return is_known;
}

/* Quantiles do not add, so the one with the slower tail stands for both. */
static void merge_tick(struct tick *tick, double from_s, const struct tick *next)
{
    double share = (next->at_s - tick->at_s) / (next->at_s - from_s);
    tick->at_s = next->at_s;
    tick->published_per_s += share * (next->published_per_s - tick->published_per_s);
    tick->delivered_per_s += share * (next->delivered_per_s - tick->delivered_per_s);
    if (next->latency.max_us > tick->latency.max_us) {
        tick->latency = next->latency;
    }
}

static void keep_tick(struct run *run, struct tick tick)
{
    struct result *result = run->result;
    struct tick *kept = result->ticks.items;
    size_t count = result->ticks.count;
    if (run->ticks++ % run->ticks_in_one != 0) {
        merge_tick(&kept[count - 1], kept[count - 2].at_s, &tick);
        return;
    }
    if (count == TICKS_MAX) {
        for (size_t i = 0; i < count / 2; i++) {
            kept[i] = kept[2 * i];
            merge_tick(&kept[i], i == 0 ? 0 : kept[i - 1].at_s, &kept[2 * i + 1]);
        }
        result->ticks.count /= 2;
        run->ticks_in_one *= 2;
    }
    MUST(ARRAY_PUSH(&result->ticks, tick));
}

static void show_progress(const struct run *run, const struct tick *tick)
{
    const struct faults *faults = &run->tally.faults;
    progress_show("%s: %s%.0f s, %.0f events/s, p99 %.2f ms, %" PRIu64 " faults", run->plan->label,
                  run->is_measured ? "" : "warming up, ", tick->at_s, tick->published_per_s,
                  1e-3 * tick->latency.p99_us,
                  faults->lost + faults->repeated + faults->reordered + faults->wrong);
}

static struct tick take_tick(struct run *run, uint64_t now_ns)
{
    struct tally last = run->tally;
    struct tally tally = run->tally = cast_tally(run->cast);
    double seconds = 1e-9 * (double)(now_ns - run->tally_ns);
    struct tick tick = {
        1e-9 * (double)(now_ns - run->phase.start_ns),
        (double)(tally.published - last.published) / seconds,
        (double)(tally.delivered - last.delivered) / seconds,
        histogram_take(&run->cast->stage.delivery, run->is_measured ? run->delivery : NULL)};
    run->tally_ns = now_ns;
    if (tally.is_resting || tally.published > last.published || tally.delivered > last.delivered ||
        tally.acknowledged > last.acknowledged) {
        run->moved_ns = now_ns;
    }
    return tick;
}

static enum status do_tick(struct run *run, uint64_t now_ns, struct error *error)
{
    const struct plan *plan = run->plan;
    struct tick tick = take_tick(run, now_ns);
    run->has_stalled = now_ns - run->moved_ns > plan->patience_ms * NS_PER_MS;
    show_progress(run, &tick);
    if (!run->is_measured) {
        return STATUS_OK;
    }
    keep_tick(run, tick);
    if (run->ticks % TICKS_BETWEEN_USAGES == 2) { /* Half a second away from a usual run's end. */
        read_usage(run, &(struct usage){0}, &(struct usage){0});
    }
    return plan->watch == NULL ? STATUS_OK : plan->watch(plan->context, tick.at_s, error);
}

static enum status await_end(struct run *run, struct error *error)
{
    enum status status = STATUS_OK;
    while (status == STATUS_OK && !run->has_stalled) {
        bool is_sending = cast_tally(run->cast).is_sending;
        if ((status = load_check_signals(error)) != STATUS_OK ||
            (status = cast_check(run->cast, error)) != STATUS_OK ||
            (!is_sending && cast_is_drained(run->cast))) {
            break;
        }
        uint64_t now_ns = clock_ns();
        if (now_ns >= run->tally_ns + TICK_NS) {
            status = do_tick(run, now_ns, error);
        } else {
            struct timespec until =
                clock_moment(is_sending ? run->tally_ns + TICK_NS : now_ns + DRAIN_LOOK_NS);
            sem_clockwait(&run->cast->stage.news, CLOCK_MONOTONIC, &until);
        }
    }
    return status;
}

static enum status play(struct run *run, struct error *error)
{
    struct stage *stage = &run->cast->stage;
    run->tally = cast_tally(run->cast);
    run->phase.start_ns = run->tally_ns = run->moved_ns = clock_ns();
    for (size_t i = 0; i < run->plan->publishers; i++) {
        sender_start(&stage->senders[i], &run->phase);
    }
    enum status status = await_end(run, error);
    stage->is_stopping = status != STATUS_OK || run->has_stalled;
    for (size_t i = 0; i < run->plan->publishers; i++) {
        MUST(pthread_join(stage->senders[i].thread, NULL) == 0);
    }
    if (status == STATUS_OK && (status = cast_check(run->cast, error)) == STATUS_TIMEOUT) {
        error_prefix(error, "nothing has moved for %g s: ", 1e-3 * (double)run->plan->patience_ms);
    }
    return status;
}

static enum status warm_up(struct run *run, const struct pace *pace, struct error *error)
{
    struct stage *stage = &run->cast->stage;
    run->phase = (struct phase){
        .pace = pace, .pace_count = 1, .duration_ns = run->plan->warm_up_ms * NS_PER_MS};
    enum status status = run->phase.duration_ns == 0 ? STATUS_OK : play(run, error);
    histogram_take(&stage->delivery, NULL);
    histogram_take(&stage->acknowledgement, NULL);
    histogram_take(&stage->sending, NULL);
    return status;
}

static void judge_rate(const struct run *run, struct result *result)
{
    const struct phase *phase = &run->phase;
    double planned_s = phase->count == 0 ? 1e-9 * (double)phase->duration_ns
                                         : (double)phase->count / phase->pace->events_per_s;
    for (size_t i = 0; i < run->plan->publishers; i++) {
        if (run->cast->stage.senders[i].ran_out_of_time) {
            result->unsent =
                (uint64_t)fmax(round(phase_events(phase)) - (double)result->published, 1);
        }
    }
    /* The last event is due a beat before the end, which a low rate would show as a gain. */
    result->seconds = run->has_stalled ? result->seconds : fmax(result->seconds, planned_s);
    result->is_rate_missed = result->unsent > 0 || result->seconds - planned_s >
                                                       fmax(OVERRUN_SHARE * planned_s, OVERRUN_S);
}

static void sum_up(struct run *run, struct tally before)
{
    struct result *result = run->result;
    struct stage *stage = &run->cast->stage;
    uint64_t last_ns = run->tally_ns;
    struct tick tick = take_tick(run, clock_ns());
    if (run->ticks == 0 || run->tally_ns - last_ns > TICK_NS / 4) { /* Less is mostly noise. */
        keep_tick(run, tick);
    }
    uint64_t end_ns = run->has_stalled ? run->moved_ns : run->tally_ns;
    result->seconds = 1e-9 * (double)MAX(end_ns - run->phase.start_ns, 1);
    result->published = run->tally.published - before.published;
    result->delivered = run->tally.delivered - before.delivered;
    if (run->phase.pace != NULL) {
        judge_rate(run, result);
    }
    result->events_per_s = (double)result->published / result->seconds;
    result->deliveries_per_s = (double)result->delivered / result->seconds;
    result->delivery = histogram_take(run->delivery, NULL);
    result->acknowledgement = histogram_take(&stage->acknowledgement, NULL);
    result->sending = histogram_take(&stage->sending, NULL);
}

static enum status measure(struct run *run, const struct pace *pace, struct error *error)
{
    const struct plan *plan = run->plan;
    run->is_measured = true;
    run->phase = (struct phase){.pace = pace,
                                .pace_count = plan->pace != NULL ? plan->pace_count : 1,
                                .count = plan->count,
                                .duration_ns = plan->duration_ms * NS_PER_MS};
    struct usage servers[2];
    struct usage generators[2];
    bool is_known = read_usage(run, &servers[0], &generators[0]);
    struct tally before = cast_tally(run->cast);
    enum status status = play(run, error);
    if (status == STATUS_OK) {
        sum_up(run, before);
        is_known &= read_usage(run, &servers[1], &generators[1]);
        run->result->server.cpu_s = is_known ? servers[1].cpu_s - servers[0].cpu_s : 0;
        run->result->generator.cpu_s = generators[1].cpu_s - generators[0].cpu_s;
    }
    return status;
}

enum status load_run(const struct system *system, void *settings, const struct plan *plan,
                     const struct oracle *oracle, struct result *result, struct error *error)
{
    *result = (struct result){0};
    struct run run = {.plan = plan, .result = result, .ticks_in_one = 1};
    enum status status = cast_new(system, settings, plan, oracle, &run.cast, error);
    if (status != STATUS_OK) {
        return status;
    }
    run.delivery = must_allocate(sizeof *run.delivery);
    struct pace steady = {.events_per_s = (double)plan->rate};
    const struct pace *pace = plan->pace == NULL && plan->rate > 0 ? &steady : plan->pace;
    status = warm_up(&run, pace, error);
    if (status == STATUS_OK && !run.has_stalled && plan->prepare != NULL) {
        status = plan->prepare(plan->context, error);
    }
    if (status == STATUS_OK && !run.has_stalled) {
        status = measure(&run, pace, error);
    }
    cast_free(run.cast, &result->faults);
    free(run.delivery);
    /* The system came back too late to be measured, though in time to deliver what it owed. */
    if (status == STATUS_OK && run.has_stalled && result_check(result, NULL) == STATUS_OK) {
        return FAIL(error, STATUS_TIMEOUT, "nothing moved for %g s, so the run was cut short",
                    1e-3 * (double)plan->patience_ms);
    }
    return status;
}
