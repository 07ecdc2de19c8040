/* seula-bench papers: the experiments of the ESCC paper, on real processes. */
#include <unistd.h>

#include "bench/command.h"
#include "bench/common/file.h"
#include "bench/common/progress.h"
#include "bench/papers/experiment.h"
#include "bench/workload/generator.h"
#include "proto/base/must.h"
#include "proto/cubes/cubes.h"

static const struct experiment *const experiments[] = {&matchers_experiment, &skew_experiment,
                                                       &linear_experiment, &sudden_experiment,
                                                       &failures_experiment};

#define AT(field) offsetof(struct setup, field)

/* clang-format off */
static const struct flag flags[] = {
    {"out", "DIR", FLAG_TEXT, AT(folder), "Takes NAME.svg and NAME.json (bench-papers)", 0, 0},
    {"json", NULL, FLAG_SWITCH, AT(wants_json), "Write a line of JSON in place of each table", 0, 0},
    {"matchers", "N", FLAG_COUNT, AT(matchers), "The most (16); `failures` has up to 8", 2, OWNERS_MAX},
    {"filters", "N", FLAG_COUNT, AT(filters), "(100000); `failures` has up to 20000", 1, 100000000},
    {"events", "N", FLAG_COUNT, AT(events), "In a round of `matchers` or `skew` (50000)", 1, 10000000},
    {"workload", "NAME|DIR", FLAG_TEXTS, AT(workloads), "For `matchers`; may be repeated (ranges, skewed, ticker)", 0, 0},
    {"step", "TIME", FLAG_DURATION, AT(step_ms), "Sets the length of the other three (10s)", 100, 3600000},
    {"policy", "NAME", FLAG_TEXT, AT(policy), "For `linear` and `sudden` (model); the paper's is waiting", 0, 0},
    {"log", NULL, FLAG_SWITCH, AT(shows_log), "Show what the nodes say", 0, 0},
    {0}};
/* clang-format on */

static const struct experiment *find_experiment(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(experiments); i++) {
        if (strcmp(experiments[i]->name, name) == 0) {
            return experiments[i];
        }
    }
    return NULL;
}

static enum status save(const struct setup *setup, const char *name, const char *extension,
                        const struct buffer *text, struct error *error)
{
    char file[32];
    snprintf(file, sizeof file, "%s.%s", name, extension);
    return file_write(setup->folder, file, buffer_bytes(text), error);
}

static enum status report(const struct setup *setup, const char *name, const struct sheet *sheet,
                          struct error *error)
{
    json_t *json = must_have(json_pack("{ss}", "experiment", name));
    MUST(json_object_update_new(json, sheet_describe(sheet)) == 0);
    char *dump = must_have(json_dumps(json, JSON_REAL_PRECISION(6)));
    struct buffer line = {0};
    struct buffer table = {0};
    struct buffer svg = {0};
    buffer_print(&line, "%s\n", dump);
    sheet_write_text(sheet, &table);
    buffer_print(&table, "Plotted in %s/%s.svg\n\n", setup->folder, name);
    sheet_write_svg(sheet, &svg);
    fputs(buffer_text(setup->wants_json ? &line : &table), stdout);
    fflush(stdout);
    enum status status = save(setup, name, "json", &line, error);
    status = status == STATUS_OK ? save(setup, name, "svg", &svg, error) : status;
    buffer_release(&line);
    buffer_release(&table);
    buffer_release(&svg);
    free(dump);
    json_decref(json);
    return status;
}

static enum status conduct(const struct setup *setup, const struct experiment *experiment,
                           struct error *error)
{
    struct sheet sheet = sheet_of(experiment->layout);
    enum status status = experiment->run(setup, &sheet, error);
    progress_clear();
    if (json_array_size(sheet.rows) > 0) {
        enum status saving =
            report(setup, experiment->name, &sheet, status == STATUS_OK ? error : NULL);
        status = status == STATUS_OK ? saving : status;
    }
    if (status != STATUS_OK) {
        error_prefix(error, "%s: ", experiment->name);
    }
    sheet_release(&sheet);
    return status;
}

/* Finds a slip before minutes are spent, and fills in the lists that are empty. */
static enum status check(struct setup *setup, texts *names, struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        if (find_experiment(names->items[i]) == NULL) {
            return FAIL(
                error, STATUS_INVALID,
                "there is no experiment \"%s\"; use matchers, skew, linear, sudden or failures",
                names->items[i]);
        }
    }
    for (size_t i = 0; i < setup->workloads.count; i++) {
        const char *name = setup->workloads.items[i];
        if (!generator_knows(name) && access(name, X_OK) != 0) {
            return FAIL(error, STATUS_INVALID, "\"%s\" is neither a built-in workload nor a folder",
                        name);
        }
    }
    for (size_t i = 0, given = names->count; given == 0 && i < COUNT_OF(experiments); i++) {
        MUST(ARRAY_PUSH(names, experiments[i]->name));
    }
    texts *workloads = &setup->workloads;
    MUST(workloads->count > 0 ||
         (ARRAY_PUSH(workloads, "ranges") && ARRAY_PUSH(workloads, "skewed") &&
          ARRAY_PUSH(workloads, "ticker")));
    return folder_make(setup->folder, error);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct setup setup = {.matchers = 16,
                          .filters = 100000,
                          .events = 50000,
                          .step_ms = 10000,
                          .folder = "bench-papers"};
    texts names = {0};
    enum status status = flags_parse(flags, count, arguments, &setup, &names, error);
    status = status == STATUS_OK ? check(&setup, &names, error) : status;
    for (size_t i = 0; status == STATUS_OK && i < names.count; i++) {
        status = conduct(&setup, find_experiment(names.items[i]), error);
    }
    ARRAY_RELEASE(&names);
    ARRAY_RELEASE(&setup.workloads);
    return status;
}

static void describe_options(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(experiments); i++) {
        buffer_print(out, "  %-10s%s\n", experiments[i]->name, experiments[i]->layout->title);
    }
    flags_describe(flags, out);
}

const struct command papers_command = {
    .name = "papers",
    .usage = "[EXPERIMENT...] [OPTION...]",
    .help = "Runs these experiments of the ESCC paper, or all, on processes that it starts on "
            "loopback,\nand plots them. It needs etcd, and fails if an event is lost.\n\n",
    .run = run,
    .describe_options = describe_options,
};
