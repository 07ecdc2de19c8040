/* A load that rises and falls, in a line or at once, on a server that starts and stops its own
 * matchers. On few cores more nodes add no capacity, so each is capped. */
#include <math.h>

#include "bench/common/caller.h"
#include "bench/common/scratch.h"
#include "bench/papers/experiment.h"
#include "bench/papers/trial.h"
#include "proto/base/must.h"
#include "proto/cluster/layer.h"

#define NODE_RATE 2000
#define LOW_RATE (0.75 * NODE_RATE)
#define HIGH_RATE (4.5 * NODE_RATE)

enum {
    FILTERS = 2000, /* About one event in seven matches, which one sequencer can deliver. */
    PARTS_MAX = 5
};

/* A list of them ends with a zeroed one. */
struct part {
    const char *name;
    double steps; /* How long it lasts. */
    double from_rate;
    double to_rate;
};

enum panel {
    PANEL_RATE,
    PANEL_MATCHERS,
    PANEL_RESPONSE
};

struct watcher {
    struct caller caller;
    struct sheet *sheet;
    ARRAY(struct plot_point) serving;
};

static enum status count_matchers(void *context, double elapsed_s, struct error *error)
{
    (void)error;
    struct watcher *watcher = context;
    json_t *scaling = caller_ask(&watcher->caller, "scaling", NULL, NULL);
    json_int_t serving = 0;
    json_unpack(json_array_get(json_object_get(scaling, "layers"), LAYER_MATCHERS), "{sI}",
                "serving", &serving);
    json_decref(scaling);
    MUST(ARRAY_PUSH(&watcher->serving, (struct plot_point){elapsed_s, (double)serving}));
    sheet_add_point(watcher->sheet, PANEL_MATCHERS, "Serving", elapsed_s, (double)serving);
    return STATUS_OK;
}

static void add_curves(struct sheet *sheet, const struct plan *plan, const struct result *result)
{
    for (const struct pace *pace = plan->pace; pace < plan->pace + plan->pace_count; pace++) {
        sheet_add_point(sheet, PANEL_MATCHERS, "Load, in matchers", pace->at_s,
                        pace->events_per_s / NODE_RATE);
    }
    for (size_t i = 0; i < result->ticks.count; i++) {
        const struct tick *tick = &result->ticks.items[i];
        sheet_add_point(sheet, PANEL_RATE, "Published", tick->at_s, tick->published_per_s);
        sheet_add_point(sheet, PANEL_RATE, "Matched and delivered", tick->at_s,
                        tick->delivered_per_s);
        if (tick->latency.samples > 0) {
            sheet_add_point(sheet, PANEL_RESPONSE, "p50", tick->at_s, 1e-3 * tick->latency.p50_us);
            sheet_add_point(sheet, PANEL_RESPONSE, "p99", tick->at_s, 1e-3 * tick->latency.p99_us);
        }
    }
}

static json_t *in_ms(double time_us)
{
    return time_us > 0 ? json_real(1e-3 * time_us) : json_null();
}

/* `pace` is the part's two ends. What comes after the plan's end belongs to the last part. */
static json_t *describe_part(const struct watcher *watcher, const struct result *result,
                             const struct part *part, const struct pace *pace)
{
    double end_s = part[1].name == NULL ? INFINITY : pace[1].at_s;
    double last = 1;
    double most = 1;
    for (size_t i = 0; i < watcher->serving.count && watcher->serving.items[i].x <= end_s; i++) {
        last = watcher->serving.items[i].y;
        most = watcher->serving.items[i].x <= pace->at_s ? last : fmax(most, last);
    }
    struct latency worst = {0};
    for (size_t i = 0; i < result->ticks.count; i++) {
        const struct tick *tick = &result->ticks.items[i];
        if (tick->at_s > pace->at_s && tick->at_s <= end_s) {
            worst.p50_us = fmax(worst.p50_us, tick->latency.p50_us);
            worst.max_us = fmax(worst.max_us, tick->latency.max_us);
        }
    }
    return json_pack("{ss sf sf sf sf sf so so}", "part", part->name, "from_seconds", pace->at_s,
                     "from_rate", part->from_rate, "to_rate", part->to_rate, "most_matchers", most,
                     "last_matchers", last, "worst_p50_ms", in_ms(worst.p50_us), "slowest_ms",
                     in_ms(worst.max_us));
}

static enum status play(const struct setup *setup, const struct part *parts, const char *server,
                        struct sheet *sheet, struct error *error)
{
    struct watcher watcher = {.caller = caller_open(&(struct target){server, NULL}),
                              .sheet = sheet};
    struct pace pace[2 * PARTS_MAX];
    struct plan plan = PLAN_DEFAULT;
    double at_s = 0;
    for (const struct part *part = parts; part->name != NULL; part++) {
        pace[plan.pace_count++] = (struct pace){at_s, part->from_rate};
        at_s += 1e-3 * (double)setup->step_ms * part->steps;
        pace[plan.pace_count++] = (struct pace){at_s, part->to_rate};
    }
    plan.pace = pace;
    plan.duration_ms = (uint64_t)llround(1e3 * at_s);
    plan.warm_up_ms = setup->step_ms / 10;
    plan.label = "Rising and falling";
    plan.watch = count_matchers;
    plan.context = &watcher;
    struct seula_settings settings = {.server = server, .stream = "shape", .storage = "memory"};
    struct result result;
    enum status status = trial_run(&settings, plan, FILTERS, &result, error);
    if (status == STATUS_OK) {
        add_curves(sheet, &plan, &result);
        for (size_t i = 0; parts[i].name != NULL; i++) {
            sheet_add_row(sheet, describe_part(&watcher, &result, &parts[i], &pace[2 * i]));
        }
        status = result_check(&result, error);
    }
    result_release(&result);
    ARRAY_RELEASE(&watcher.serving);
    caller_close(&watcher.caller);
    return status;
}

static enum status run_shape(const struct setup *setup, const struct part *parts,
                             struct sheet *sheet, struct error *error)
{
    char cap[32];
    snprintf(cap, sizeof cap, "--max-rate=%d", NODE_RATE);
    const char *flags[] = {"--driver=process", cap, setup->policy == NULL ? NULL : "--policy",
                           setup->policy, NULL};
    struct scratch server;
    enum status status = scratch_start_seulad(&server, flags, setup->shows_log, error);
    if (status == STATUS_OK) {
        status = play(setup, parts, server.address, sheet, error);
        scratch_stop(&server);
    }
    return status;
}

static enum status run_linear(const struct setup *setup, struct sheet *sheet, struct error *error)
{
    static const struct part parts[] = {
        {"Low", 0.5, LOW_RATE, LOW_RATE},       {"Rising", 2, LOW_RATE, HIGH_RATE},
        {"High", 0.5, HIGH_RATE, HIGH_RATE},    {"Falling", 2, HIGH_RATE, LOW_RATE},
        {"Low again", 2.5, LOW_RATE, LOW_RATE}, {0}};
    return run_shape(setup, parts, sheet, error);
}

static enum status run_sudden(const struct setup *setup, struct sheet *sheet, struct error *error)
{
    static const struct part parts[] = {{"Low", 0.5, LOW_RATE, LOW_RATE},
                                        {"High", 1.5, HIGH_RATE, HIGH_RATE},
                                        {"Low again", 3, LOW_RATE, LOW_RATE},
                                        {0}};
    return run_shape(setup, parts, sheet, error);
}

static const struct heading headings[] = {{"part", "Load", 0},
                                          {"from_seconds", "From, in s", 1},
                                          {"from_rate", "Events/s", 0},
                                          {"to_rate", "To", 0},
                                          {"most_matchers", "Most matchers", 0},
                                          {"last_matchers", "At its end", 0},
                                          {"worst_p50_ms", "Worst p50, in ms", 1},
                                          {"slowest_ms", "Slowest, in ms", 1},
                                          {0}};

static const struct axes panels[] = {{"rate", "Seconds", "Events a second", PLOT_LINE},
                                     {"matchers", "Seconds", "Matchers", PLOT_LINE},
                                     {"response_ms", "Seconds", "Response time, in ms", PLOT_LINE},
                                     {0}};

const struct experiment linear_experiment = {
    "linear", &(const struct layout){"A linear rise and fall of load", headings, panels},
    run_linear};

const struct experiment sudden_experiment = {
    "sudden", &(const struct layout){"A sudden rise and fall of load", headings, panels},
    run_sudden};
