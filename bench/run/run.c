/* seula-bench run: the load generator, on a Seula server or cluster. */
#include <inttypes.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "bench/command.h"
#include "bench/common/file.h"
#include "bench/common/scratch.h"
#include "bench/run/options.h"
#include "bench/run/report.h"
#include "bench/workload/generator.h"
#include "proto/base/must.h"

static enum status play(struct run_options *options, const struct oracle *oracle,
                        struct result *result, struct error *error)
{
    struct seula_settings settings = options->seula;
    uint64_t tag;
    char stream[32];
    MUST(getrandom(&tag, sizeof tag, 0) == sizeof tag);
    snprintf(stream, sizeof stream, "seula-bench-%016" PRIx64, tag);
    settings.stream = settings.stream != NULL ? settings.stream : stream;
    if (settings.server != NULL) {
        return load_run(&seula_system, &settings, &options->plan, oracle, result, error);
    }
    struct scratch server;
    MUST(ARRAY_PUSH(&options->server_flags, NULL));
    enum status status = scratch_start_seulad(&server, options->server_flags.items, false, error);
    if (status == STATUS_OK) {
        settings.server = server.address;
        status = load_run(&seula_system, &settings, &options->plan, oracle, result, error);
        if (!scratch_stop(&server) && status == STATUS_OK) {
            status = FAIL(error, STATUS_SYSTEM, "seulad did not stop cleanly");
        }
    }
    return status;
}

static void print_json(const struct run_options *options, const struct result *result)
{
    const struct plan *plan = &options->plan;
    const struct seula_settings *seula = &options->seula;
    json_t *json = must_have(json_pack(
        "{s{ss so? sI sI sI sI sI sI ss? ss? ss? sb}}", "plan", "version", SEULA_BUILD_VERSION,
        "workload", json_string(options->recipe.name), "filters",
        (json_int_t)plan->workload->filters.count, "events",
        (json_int_t)plan->workload->events.count, "payload_bytes", (json_int_t)plan->payload_bytes,
        "publishers", (json_int_t)plan->publishers, "subscribers", (json_int_t)plan->subscribers,
        "rate", (json_int_t)plan->rate, "storage", seula->storage, "sync", seula->sync, "replicas",
        seula->replicas, "encrypted", seula->server_key != NULL));
    MUST(json_object_update_new(json, result_describe(result)) == 0);
    json_dumpf(json, stdout, JSON_REAL_PRECISION(7));
    putchar('\n');
    json_decref(json);
}

static enum status report(const struct run_options *options, const struct result *result,
                          struct error *error)
{
    if (options->wants_json) {
        print_json(options, result);
    } else {
        result_print(&options->plan, result);
    }
    fflush(stdout);
    result_warn(&options->plan, result);
    enum status status = STATUS_OK;
    if (options->plot != NULL) {
        struct buffer title = {0};
        struct buffer svg = {0};
        buffer_print(&title, "%s: %zu filters, %.0f events a second",
                     options->event_file != NULL ? options->event_file : options->recipe.name,
                     options->plan.workload->filters.count, result->events_per_s);
        result_plot(result, buffer_text(&title), &svg);
        status = file_write(NULL, options->plot, buffer_bytes(&svg), error);
        buffer_release(&title);
        buffer_release(&svg);
    }
    enum status verdict = result_check(result, error);
    return verdict != STATUS_OK ? verdict : status;
}

/* A connection takes several descriptors, and the usual limit of 1,024 is only the soft one. */
static void allow_many_connections(void)
{
    struct rlimit limit;
    MUST(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct run_options options;
    struct workload workload = {0};
    struct oracle *oracle = NULL;
    struct result result = {0};
    enum status status = run_options_parse(&options, count, arguments, error);
    options.plan.workload = &workload;
    if (status == STATUS_OK &&
        (status = run_options_load(&options, &workload, error)) == STATUS_OK &&
        (status = oracle_new(&options.plan, &oracle, error)) == STATUS_OK) {
        allow_many_connections();
        load_catch_signals();
        status = play(&options, oracle, &result, error);
    }
    if (status == STATUS_OK) {
        status = report(&options, &result, error);
    }
    result_release(&result);
    oracle_free(oracle);
    workload_release(&workload);
    run_options_release(&options);
    return status;
}

static void describe_options(struct buffer *out)
{
    generator_describe(out);
    flags_describe(run_flags, out);
}

const struct command run_command = {
    .name = "run",
    .usage = "[WORKLOAD] [OPTION...]",
    .help =
        "Loads a server, and reports the rate, the latency from when each event was due, CPU "
        "and\nmemory. It fails if a delivery is lost, repeated, out of order or wrong. WORKLOAD "
        "is\nnone (no filters; the default), a folder with filters.txt and events.jsonl, or "
        "one of:\n",
    .run = run,
    .describe_options = describe_options,
};
