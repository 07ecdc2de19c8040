/* Events lost against matchers killed, each time on a new cluster under a steady load. */
#include <inttypes.h>

#include "bench/matching/drive.h"
#include "bench/papers/experiment.h"
#include "bench/papers/fleet.h"
#include "bench/papers/trial.h"
#include "proto/base/must.h"

#define NODE_TIMEOUT "1s" /* The default. */
#define KILL_AT 0.3       /* Of the run. */

enum {
    MATCHERS_MAX = 8,
    FILTERS_MAX = 20000, /* So that over half of the events match. */
    RATE = 5000,
    DURATION_LEAST_MS = 1000 /* The generator looks up only a few times a second. */
};

enum panel {
    PANEL_LOST,
    PANEL_SLOWEST,
    PANEL_RESPONSE
};

struct killer {
    struct fleet fleet;
    struct caller caller;
    uint32_t width;
    uint32_t victims;
    double at_s;
    json_t *stream; /* As it was when it had settled. */
    uint32_t killed;
};

static enum status await_matchers(void *context, struct error *error)
{
    (void)error;
    struct killer *killer = context;
    killer->stream = drive_await_width(&killer->caller, killer->width);
    return STATUS_OK;
}

static enum status kill_when_due(void *context, double elapsed_s, struct error *error)
{
    struct killer *killer = context;
    const json_t *matchers = json_object_get(killer->stream, "matchers");
    for (; elapsed_s >= killer->at_s && killer->killed < killer->victims; killer->killed++) {
        const json_t *address = json_object_get(json_array_get(matchers, killer->killed), "node");
        if (!fleet_kill(&killer->fleet, json_string_value(address))) {
            return FAIL(error, STATUS_SYSTEM, "could not kill one of the stream's matchers");
        }
    }
    return STATUS_OK;
}

static void add_findings(struct sheet *sheet, const struct killer *killer,
                         const struct result *result)
{
    const struct faults *faults = &result->faults;
    double slowest_ms = 1e-3 * result->delivery.max_us;
    sheet_add_row(sheet, json_pack("{si si sI sI sI sI sI sI sf}", "matchers", (int)killer->width,
                                   "killed", (int)killer->killed, "published",
                                   (json_int_t)result->published, "delivered",
                                   (json_int_t)result->delivered, "lost", (json_int_t)faults->lost,
                                   "repeated", (json_int_t)faults->repeated, "reordered",
                                   (json_int_t)faults->reordered, "wrong",
                                   (json_int_t)faults->wrong, "slowest_ms", slowest_ms));
    sheet_add_point(sheet, PANEL_LOST, "Lost", killer->killed, (double)faults->lost);
    sheet_add_point(sheet, PANEL_SLOWEST, "Slowest", killer->killed, slowest_ms);
    char name[32];
    snprintf(name, sizeof name, "%" PRIu32 " killed", killer->killed);
    for (size_t i = 0; i < result->ticks.count; i++) {
        const struct tick *tick = &result->ticks.items[i];
        if (tick->latency.samples > 0) {
            sheet_add_point(sheet, PANEL_RESPONSE, name, tick->at_s, 1e-3 * tick->latency.p99_us);
        }
    }
}

static enum status play(const struct setup *setup, struct killer *killer, struct sheet *sheet,
                        struct error *error)
{
    char width[16];
    char label[32];
    snprintf(width, sizeof width, "%" PRIu32, killer->width);
    snprintf(label, sizeof label, "Killing %" PRIu32 " of %s", killer->victims, width);
    struct seula_settings settings = {.server = killer->fleet.nodes[0].address,
                                      .stream = killer->caller.stream,
                                      .matchers = width};
    struct plan plan = PLAN_DEFAULT;
    plan.rate = RATE;
    plan.duration_ms = MAX(setup->step_ms / 2, DURATION_LEAST_MS);
    plan.warm_up_ms = plan.duration_ms / 5;
    plan.label = label;
    plan.prepare = await_matchers;
    plan.watch = kill_when_due;
    plan.context = killer;
    killer->at_s = KILL_AT * 1e-3 * (double)plan.duration_ms;
    struct result result;
    enum status status =
        trial_run(&settings, plan, MIN(setup->filters, FILTERS_MAX), &result, error);
    if (status == STATUS_OK) {
        add_findings(sheet, killer, &result);
        status = result_check(&result, error);
    }
    if (status == STATUS_OK && (killer->killed < killer->victims || result.delivered == 0)) {
        status = FAIL(error, STATUS_SYSTEM,
                      "that shows nothing, since no event was delivered across the kill; raise "
                      "--filters or --step");
    }
    result_release(&result);
    return status;
}

static enum status try_killing(const struct setup *setup, uint32_t width, uint32_t victims,
                               struct sheet *sheet, struct error *error)
{
    struct killer killer = {.width = width, .victims = victims};
    enum status status = fleet_start(&killer.fleet, width, NODE_TIMEOUT, setup->shows_log, error);
    if (status == STATUS_OK) {
        killer.caller = caller_open(&(struct target){killer.fleet.nodes[0].address, "failures"});
        status = play(setup, &killer, sheet, error);
        json_decref(killer.stream);
        caller_close(&killer.caller);
        fleet_stop(&killer.fleet);
    }
    return status;
}

/* 0, 1, 2, 4... and all but one. */
static enum status run(const struct setup *setup, struct sheet *sheet, struct error *error)
{
    uint32_t width = (uint32_t)MIN(setup->matchers, MATCHERS_MAX);
    enum status status = try_killing(setup, width, 0, sheet, error);
    for (uint32_t victims = 0; status == STATUS_OK && victims < width - 1;) {
        victims = MIN(MAX(2 * victims, 1), width - 1);
        status = try_killing(setup, width, victims, sheet, error);
    }
    return status;
}

static const struct heading headings[] = {{"matchers", "Matchers", 0},
                                          {"killed", "Killed", 0},
                                          {"published", "Published", 0},
                                          {"delivered", "Delivered", 0},
                                          {"lost", "Lost", 0},
                                          {"repeated", "Repeated", 0},
                                          {"reordered", "Out of order", 0},
                                          {"wrong", "Wrong", 0},
                                          {"slowest_ms", "Slowest, in ms", 0},
                                          {0}};

static const struct axes panels[] = {
    {"lost", "Matchers killed", "Deliveries lost", PLOT_JOINED_DOTS},
    {"slowest_ms", "Matchers killed", "The slowest delivery, in ms", PLOT_JOINED_DOTS},
    {"response_ms", "Seconds", "Response time (p99), in ms", PLOT_LINE},
    {0}};

const struct experiment failures_experiment = {
    "failures", &(const struct layout){"Events lost against matchers killed", headings, panels},
    run};
