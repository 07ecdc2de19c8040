/* seula-bench elastic: plays a load trace against the scaling loop. */
#include <errno.h>
#include <sys/stat.h>

#include "bench/command.h"
#include "bench/elastic/live.h"
#include "bench/elastic/report.h"
#include "bench/elastic/simulation.h"
#include "proto/base/must.h"

struct output {
    const char *path; /* NULL if none is wanted. */
    FILE *file;
};

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Before the runs, so that a bad path does not waste them. */
static enum status open_output(struct output *output, const char *trace, struct error *error)
{
    if (output->path != NULL && is_same_file(output->path, trace)) {
        return FAIL(error, STATUS_INVALID, "%s is the trace; write to another file", output->path);
    }
    output->file = output->path != NULL ? fopen(output->path, "we") : NULL;
    return output->path != NULL && output->file == NULL
               ? FAIL(error, STATUS_INVALID, "cannot write %s: %s", output->path, strerror(errno))
               : STATUS_OK;
}

static enum status close_output(struct output *output, enum status status, struct error *error)
{
    if (output->file == NULL) {
        return status;
    }
    bool has_failed = ferror(output->file) != 0;
    has_failed |= fclose(output->file) != 0;
    return has_failed && status == STATUS_OK
               ? FAIL(error, STATUS_SYSTEM, "cannot write %s: %s", output->path, strerror(errno))
               : status;
}

static enum status compare(const struct options *options, const struct trace *trace, FILE *schedule,
                           FILE *plot, struct error *error)
{
    size_t count = options->contenders.count;
    struct outcome *outcomes = must_allocate(count * sizeof *outcomes);
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        outcome_begin(&outcomes[i], options, &options->contenders.items[i], trace->seconds,
                      schedule);
        status = (options->is_live ? live_run : simulation_run)(trace, &outcomes[i], error);
        outcome_end(&outcomes[i]);
    }
    if (status == STATUS_OK) {
        (options->wants_json ? report_json : report_table)(outcomes, count, stdout);
    }
    if (status == STATUS_OK && plot != NULL) {
        report_plot(outcomes, count, plot);
    }
    free(outcomes);
    return status;
}

static enum status play(const struct options *options, struct error *error)
{
    struct trace trace = {0};
    struct output schedule = {options->schedule_path, NULL};
    struct output plot = {options->plot_path, NULL};
    enum status status = trace_read(&trace, &options->trace, options->scale, error);
    status = status == STATUS_OK ? open_output(&schedule, options->trace.name, error) : status;
    status = status == STATUS_OK ? open_output(&plot, options->trace.name, error) : status;
    status =
        status == STATUS_OK ? compare(options, &trace, schedule.file, plot.file, error) : status;
    trace_release(&trace);
    return close_output(&plot, close_output(&schedule, status, error), error);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct options options;
    enum status status = options_parse(&options, count, arguments, error);
    if (status == STATUS_OK && options.server != NULL) {
        status = live_learn_settings(options.server, options.contenders.items, error);
    }
    status = status == STATUS_OK ? play(&options, error) : status;
    options_release(&options);
    return status;
}

const struct command elastic_command = {
    .name = "elastic",
    .usage = "--trace FILE [--policy 'NAME [SETTING=VALUE]...'|all]... [--schedule OUT.csv]\n"
             "           [--plot OUT.svg] [--json] [--history] [--live [--server HOST:PORT]] "
             "[OPTION]...",
    .help =
        "Plays a trace, a table of second,requests or minute,requests or time,requests, against\n"
        "the scaling loop, and reports cost and lateness for each policy. Nodes and time are\n"
        "simulated, unless --live runs real ones. --history logs every decision to stderr.\n"
        "A trace may cover 35 days. --encoding, --delimiter, --decimal, --null and --header-row\n"
        "are those of `seula pub`.\n",
    .describe_options = options_describe,
    .run = run,
};
