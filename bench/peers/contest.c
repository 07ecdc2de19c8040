#include "bench/peers/contest.h"

#include <math.h>

#include "bench/common/clock.h"
#include "bench/common/progress.h"
#include "bench/peers/figures.h"
#include "bench/run/report.h"
#include "bench/workload/generate.h"
#include "proto/base/must.h"

#define REST_STEP_S 0.1

enum {
    WARM_UPS_IN_A_RUN = 8, /* By their lengths. */
    PROBES_IN_A_RUN = 5,
    WORKLOAD_EVENTS = 100000,
    WINDOW_LEAST = 100,
    WINDOW_MOST = 100000,
    WINDOW_STEP = 10,
};

struct entry {
    struct site site;
    uint64_t window;
    struct figures figures;
    struct error failure; /* Its status is STATUS_OK while it takes part. */
};

struct contest {
    const struct row *row;
    const struct terms *terms;
    struct workload workload;
    struct plan plan;
    struct oracle *oracle;
    struct entry entries[ROW_CONTENDERS_MAX];
    size_t count;
};

/* The result has been checked and released. Afterwards the servers are quiet, so that their tidying
 * up does not fall in another's turn. */
static enum status play(const struct contest *contest, struct entry *entry, uint64_t window,
                        uint64_t duration_ms, const char *stage, struct result *result)
{
    char label[128];
    snprintf(label, sizeof label, "%s, %s, %s", contest->row->name, entry->figures.name, stage);
    struct plan plan = contest->plan;
    plan.label = label;
    plan.window = window;
    plan.duration_ms = duration_ms;
    plan.warm_up_ms = duration_ms / WARM_UPS_IN_A_RUN;

    struct error *error = &entry->failure;
    enum status status;
    do { /* On a busy machine a short run can be over before its publisher has had a turn. */
        status = entry->site.contender->run(&entry->site, &plan, contest->oracle, result, error);
        status = status == STATUS_OK ? result_check(result, error) : status;
        result_warn_of_unsent(&plan, result);
        result_release(result);
        plan.duration_ms *= 2;
    } while (status == STATUS_OK && result->published == 0);
    return status == STATUS_OK ? site_wait_for_quiet(&entry->site, error) : status;
}

/* Too small a window starves a server, and too large a one fills its memory and its caches. None is
 * tried that is more than a second's work. */
static enum status find_window(const struct contest *contest, struct entry *entry)
{
    double best_per_s = 0;
    enum status status = STATUS_OK;
    for (uint64_t window = WINDOW_LEAST; status == STATUS_OK && window <= WINDOW_MOST &&
                                         (double)window <= fmax(best_per_s, WINDOW_LEAST);
         window *= WINDOW_STEP) {
        struct result result;
        status = play(contest, entry, window, contest->terms->duration_ms / PROBES_IN_A_RUN,
                      "trying windows", &result);
        if (result.events_per_s > best_per_s) {
            best_per_s = result.events_per_s;
            entry->window = window;
        }
    }
    return status;
}

static enum status prepare(const struct contest *contest, struct entry *entry)
{
    const struct contender *contender = entry->site.contender;
    const struct row *row = contest->row;
    progress_show("%s, %s, starting", row->name, contender->name);
    enum status status = contender->start(&entry->site, &entry->failure);
    for (uint32_t i = 0; status == STATUS_OK && i < row->streams; i++) {
        status = load_check_signals(&entry->failure);
        status =
            status == STATUS_OK ? contender->add_stream(&entry->site, &entry->failure) : status;
    }
    if (status == STATUS_OK && contender->is_java && contest->terms->java_warm_up_ms > 0) {
        status = play(contest, entry, WINDOW_LEAST, contest->terms->java_warm_up_ms, "warming up",
                      &(struct result){0});
    }
    if (status == STATUS_OK && row->aim == AIM_RATE && contest->terms->window == 0) {
        status = find_window(contest, entry);
    }
    return status == STATUS_OK ? site_wait_for_quiet(&entry->site, &entry->failure) : status;
}

static enum status measure_work(const struct contest *contest, struct entry *entry, size_t round)
{
    char stage[64];
    snprintf(stage, sizeof stage, "run %zu of %zu", round + 1, (size_t)contest->terms->runs);
    struct result result;
    enum status status =
        play(contest, entry, entry->window, contest->terms->duration_ms, stage, &result);
    if (status == STATUS_OK && contest->row->aim == AIM_RATE && result.server.cpu_s <= 0) {
        return FAIL(&entry->failure, STATUS_SYSTEM, "its servers' CPU time could not be read");
    }
    double(*values)[RUNS_MAX] = entry->figures.values;
    values[MEASURE_RATE][round] = result.events_per_s;
    values[MEASURE_SERVER_CPU][round] = result.server.cpu_s * 1e9 / (double)result.published;
    values[MEASURE_CLIENT_CPU][round] = result.generator.cpu_s * 1e9 / (double)result.published;
    values[MEASURE_P50][round] = result.delivery.p50_us;
    values[MEASURE_P99][round] = result.delivery.p99_us;
    values[MEASURE_P999][round] = result.delivery.p999_us;
    return status;
}

static enum status measure_rest(const struct contest *contest, struct entry *entry, size_t round)
{
    progress_show("%s, %s, run %zu", contest->row->name, entry->figures.name, round + 1);
    struct usage before = {0};
    struct usage after = {0};
    double start_s = steady_seconds();
    double end_s = start_s + (double)contest->terms->duration_ms / 1000;
    enum status status = site_usage(&entry->site, &before, &entry->failure);
    while (status == STATUS_OK && steady_seconds() < end_s) {
        sleep_until(fmin(end_s, steady_seconds() + REST_STEP_S));
        status = load_check_signals(&entry->failure);
    }
    status = status == STATUS_OK ? site_usage(&entry->site, &after, &entry->failure) : status;
    entry->figures.values[MEASURE_IDLE_CPU][round] =
        100 * (after.cpu_s - before.cpu_s) / (steady_seconds() - start_s);
    entry->figures.values[MEASURE_MEMORY][round] = (double)after.resident_bytes / MIB;
    return status;
}

static void judge(struct entry *entry, enum status status)
{
    entry->failure.status = status;
    if (status != STATUS_OK) {
        site_stop(&entry->site);
    }
}

/* Each round begins with another contender, so that none always has the same place. */
static enum status take_turns(struct contest *contest, struct error *error)
{
    for (size_t i = 0; i < contest->count && load_check_signals(error) == STATUS_OK; i++) {
        judge(&contest->entries[i], prepare(contest, &contest->entries[i]));
    }
    size_t turns = contest->terms->runs * contest->count;
    for (size_t turn = 0; turn < turns && load_check_signals(error) == STATUS_OK; turn++) {
        size_t round = turn / contest->count;
        struct entry *entry = &contest->entries[(turn + round) % contest->count];
        if (entry->failure.status == STATUS_OK) {
            judge(entry, contest->row->aim == AIM_REST ? measure_rest(contest, entry, round)
                                                       : measure_work(contest, entry, round));
        }
    }
    return load_check_signals(error);
}

static json_t *describe_measures(const struct contest *contest)
{
    /* The first and the last. */
    static const enum measure spans[][2] = {[AIM_RATE] = {MEASURE_RATE, MEASURE_CLIENT_CPU},
                                            [AIM_LATENCY] = {MEASURE_P50, MEASURE_P999},
                                            [AIM_REST] = {MEASURE_IDLE_CPU, MEASURE_MEMORY}};
    const struct figures *finished[ROW_CONTENDERS_MAX];
    const struct figures *ours = NULL;
    size_t count = 0;
    for (size_t i = 0; i < contest->count; i++) {
        const struct entry *entry = &contest->entries[i];
        if (entry->failure.status == STATUS_OK) {
            finished[count++] = &entry->figures;
            ours = entry->site.contender == &seula_contender ? &entry->figures : ours;
        }
    }
    json_t *measures = json_array();
    const enum measure *span = spans[contest->row->aim];
    for (enum measure measure = span[0]; count > 0 && measure <= span[1]; measure++) {
        json_array_append_new(
            measures, figures_describe(measure, finished, count, ours, contest->terms->runs));
    }
    return measures;
}

static json_t *describe(const struct contest *contest)
{
    const struct row *row = contest->row;
    json_t *windows = json_object();
    json_t *failures = json_object();
    for (size_t i = 0; i < contest->count; i++) {
        const struct entry *entry = &contest->entries[i];
        if (entry->failure.status != STATUS_OK) {
            json_t *message = json_string(entry->failure.message); /* NULL unless it is UTF-8. */
            json_object_set_new(failures, entry->figures.name,
                                message != NULL ? message
                                                : json_string(status_name(entry->failure.status)));
        } else if (row->aim == AIM_RATE) {
            json_object_set_new(windows, entry->figures.name,
                                json_integer((json_int_t)entry->window));
        }
    }
    json_t *title = row->filters > 0   ? json_sprintf("%s, %u filters", row->title, row->filters)
                    : row->streams > 0 ? json_sprintf("%s, %u streams", row->title, row->streams)
                                       : json_string(row->title);
    return must_have(json_pack("{ss so so so so}", "name", row->name, "title", title, "measures",
                               describe_measures(contest), "windows", windows, "failures",
                               failures));
}

/* An event of a workload is its attributes, and only the stamp by which it is checked. */
static enum status make_plan(struct contest *contest, struct error *error)
{
    const struct row *row = contest->row;
    contest->plan = PLAN_DEFAULT;
    contest->plan.workload = &contest->workload;
    contest->plan.subscribers = row->subscribers;
    contest->plan.rate = row->rate;
    struct recipe recipe = {.name = "none"};
    if (row->workload != NULL) {
        recipe = (struct recipe){row->workload, row->filters, WORKLOAD_EVENTS, .seed = 1};
        contest->plan.payload_bytes = STAMP_BYTES;
    }
    enum status status = workload_generate(&contest->workload, &recipe, error);
    return status == STATUS_OK ? oracle_new(&contest->plan, &contest->oracle, error) : status;
}

enum status contest_run(const struct row *row, const struct terms *terms, json_t **report,
                        struct error *error)
{
    struct contest *contest = must_allocate(sizeof *contest);
    contest->row = row;
    contest->terms = terms;
    for (; row->contenders[contest->count] != NULL; contest->count++) {
        struct entry *entry = &contest->entries[contest->count];
        entry->site = (struct site){row->contenders[contest->count], row->replicas, row->aim,
                                    .shows_logs = terms->shows_logs};
        entry->figures.name = entry->site.contender->name;
        entry->window = terms->window > 0 ? terms->window : WINDOW_MOST;
    }
    enum status status = row->aim != AIM_REST ? make_plan(contest, error) : STATUS_OK;
    status = status == STATUS_OK ? take_turns(contest, error) : status;
    *report = status == STATUS_OK ? describe(contest) : NULL;
    for (size_t i = 0; i < contest->count; i++) {
        site_stop(&contest->entries[i].site);
    }
    progress_clear();
    oracle_free(contest->oracle);
    workload_release(&contest->workload);
    free(contest);
    return status;
}
