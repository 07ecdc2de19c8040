/* seula-bench elastic: plays a load trace against the scaling loop. */
#include <unistd.h>

#include "bench/command.h"
#include "bench/elastic/charts.h"
#include "bench/elastic/live.h"
#include "bench/elastic/outputs.h"
#include "bench/elastic/page.h"
#include "bench/elastic/report.h"
#include "bench/elastic/simulation.h"
#include "proto/base/must.h"

static void write_document(FILE *file,
                           void (*compose)(struct buffer *, const struct outcome *, size_t),
                           const struct outcome *outcomes, size_t count)
{
    if (file != NULL) {
        struct buffer text = {0};
        compose(&text, outcomes, count);
        MUST(!text.failed);
        fwrite(text.data, 1, text.size, file);
        buffer_release(&text);
    }
}

static enum status run_each(const struct options *options, const struct trace *trace,
                            FILE *schedule, struct outcome *outcomes, struct error *error)
{
    size_t count = options->contenders.count;
    bool shows_progress = isatty(STDERR_FILENO) && !options->wants_history;
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        const struct contender *contender = &options->contenders.items[i];
        if (shows_progress) {
            fprintf(stderr, "playing %s, %zu of %zu", contender->tuning.policy->name, i + 1, count);
        }
        outcome_begin(&outcomes[i], options, contender, trace->seconds, schedule);
        status = (options->is_live ? live_run : simulation_run)(trace, &outcomes[i], error);
        outcome_end(&outcomes[i]);
        fputs(shows_progress ? "\r\033[K" : "", stderr);
    }
    return status;
}

static enum status compare(const struct options *options, const struct trace *trace,
                           struct outputs *outputs, struct error *error)
{
    size_t count = options->contenders.count;
    struct outcome *outcomes = must_allocate(count * sizeof *outcomes);
    enum status status =
        run_each(options, trace, outputs_begin(outputs, OUTPUT_SCHEDULE), outcomes, error);
    if (status == STATUS_OK) {
        write_document(outputs_begin(outputs, OUTPUT_PLOT), charts_side_by_side, outcomes, count);
        write_document(outputs_begin(outputs, OUTPUT_REPORT), page_write, outcomes, count);
        (options->wants_json ? report_json : report_table)(outcomes, count, stdout);
    }
    free(outcomes);
    return status;
}

static enum status play(const struct options *options, struct error *error)
{
    struct trace trace = {0};
    struct outputs outputs = {0};
    enum status status = trace_read(&trace, &options->trace, options->scale, error);
    status = status == STATUS_OK ? outputs_open(&outputs, options, error) : status;
    status = status == STATUS_OK ? compare(options, &trace, &outputs, error) : status;
    trace_release(&trace);
    return outputs_close(&outputs, status, error);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct options options;
    enum status status = options_parse(&options, count, arguments, error);
    if (status == STATUS_OK && options.server != NULL) {
        status = live_learn_settings(options.server, options.contenders.items, error);
        options.common = options.contenders.items->tuning;
    }
    status = status == STATUS_OK ? play(&options, error) : status;
    options_release(&options);
    return status;
}

const struct command elastic_command = {
    .name = "elastic",
    .usage = "--trace FILE [--policy 'NAME [SETTING=VALUE]...'|all]... [--schedule OUT.csv]\n"
             "           [--report OUT.html] [--plot OUT.svg] [--json] [--history]\n"
             "           [--live [--server HOST:PORT]] [OPTION]...",
    .help =
        "Plays a trace, a table of second,requests or minute,requests or time,requests, against\n"
        "the scaling loop, and reports cost and lateness for each policy. Nodes and time are\n"
        "simulated, unless --live runs real ones. --history logs every decision to stderr.\n"
        "--report writes one page that compares the policies, by default all of them.\n"
        "A trace may cover 35 days. --encoding, --delimiter, --decimal, --null and --header-row\n"
        "are those of `seula pub`.\n",
    .describe_options = options_describe,
    .run = run,
};
