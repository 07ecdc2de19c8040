/* seula-bench match: the index alone. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "bench/command.h"
#include "bench/workload/workload.h"

enum {
    SEED = 1,
    FILTERS_PER_STEP = 1024 /* As many as a matcher takes in at once. */
};

struct options {
    const char *folder;
    bool wants_json;
    bool is_bulk;
    enum index_kernel kernel;
};

struct trial {
    struct tape events;
    struct index *index;
    bool is_bulk;
    uint32_t filter_count;
    double start_s; /* Of loading. */
    double step_start_s;
    double longest_step_s;
};

struct figures {
    uint64_t matches;
    double ns_per_event;
    double bytes_per_filter;
    double inserts_per_s;
    double free_ms;
};

static enum status parse_kernel(const char *name, enum index_kernel *kernel, struct error *error)
{
    if (strcmp(name, "portable") != 0 && strcmp(name, "avx2") != 0) {
        return FAIL(error, STATUS_INVALID, "--kernel is \"%s\"; use portable or avx2", name);
    }
    *kernel = strcmp(name, "avx2") == 0 ? INDEX_KERNEL_AVX2 : INDEX_KERNEL_PORTABLE;
    return index_kernel_is_available(*kernel)
               ? STATUS_OK
               : FAIL(error, STATUS_UNAVAILABLE, "this processor cannot run the %s kernel", name);
}

static enum status parse_options(int count, char **arguments, struct options *options,
                                 struct error *error)
{
    static const struct option known[] = {{"json", no_argument, NULL, 'j'},
                                          {"bulk", no_argument, NULL, 'b'},
                                          {"kernel", required_argument, NULL, 'k'},
                                          {0}};
    enum status status = STATUS_OK;
    for (int option;
         status == STATUS_OK && (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        if (option == 'j') {
            options->wants_json = true;
        } else if (option == 'b') {
            options->is_bulk = true;
        } else if (option == 'k') {
            status = parse_kernel(optarg, &options->kernel, error);
        } else {
            status = FAIL(error, STATUS_INVALID, "it takes %s", match_command.usage);
        }
    }
    if (status == STATUS_OK && optind != count - 1) {
        return FAIL(error, STATUS_INVALID, "give one folder, with filters.txt and events.jsonl");
    }
    options->folder = arguments[count - 1];
    return status;
}

static void end_step(struct trial *trial)
{
    double now_s = thread_seconds();
    trial->longest_step_s = MAX(trial->longest_step_s, now_s - trial->step_start_s);
    trial->step_start_s = now_s;
}

static void insert(void *context, struct bytes text, const struct filter *filter)
{
    (void)text;
    struct trial *trial = context;
    if (trial->filter_count == 0) { /* The file has been read. */
        trial->start_s = trial->step_start_s = thread_seconds();
    }
    (trial->is_bulk ? index_stage : index_insert)(trial->index, trial->filter_count++, filter);
    if (trial->filter_count % FILTERS_PER_STEP == 0) {
        end_step(trial);
    }
}

static enum status measure(const char *folder, struct trial *trial, struct figures *figures,
                           struct error *error)
{
    enum status status = tape_read(&trial->events, folder, error);
    if (status != STATUS_OK) {
        return status;
    }
    status = workload_each_filter(folder, insert, trial, error);
    if (status != STATUS_OK) {
        return status;
    }
    for (end_step(trial); index_is_loading(trial->index); end_step(trial)) {
        index_load(trial->index);
    }
    figures->inserts_per_s = trial->filter_count / (thread_seconds() - trial->start_s);
    double best_s = tape_time(&trial->events, trial->index, &figures->matches);
    figures->ns_per_event = 1e9 * best_s / (double)trial->events.count;
    figures->bytes_per_filter = (double)index_bytes(trial->index) / trial->filter_count;

    double start_s = thread_seconds();
    index_free(trial->index);
    trial->index = NULL;
    figures->free_ms = 1e3 * (thread_seconds() - start_s);
    return STATUS_OK;
}

static void print(const struct trial *trial, const struct figures *figures, bool wants_json)
{
    printf(wants_json ? "{\"filters\": %" PRIu32 ", \"events\": %zu, \"matches\": %" PRIu64
                        ", \"ns_per_event\": %.1f, \"bytes_per_filter\": %.1f"
                        ", \"inserts_per_s\": %.0f, \"longest_step_ms\": %.1f, \"free_ms\": %.1f}\n"
                      : "%" PRIu32 " filters, %zu events, %" PRIu64 " matches\n"
                        "%.1f ns an event\n%.1f bytes a filter\n%.0f inserts a second\n"
                        "%.1f ms in the longest step of loading\n%.1f ms to free it\n",
           trial->filter_count, trial->events.count, figures->matches, figures->ns_per_event,
           figures->bytes_per_filter, figures->inserts_per_s, 1e3 * trial->longest_step_s,
           figures->free_ms);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct options options = {.kernel = INDEX_KERNEL_BEST};
    enum status status = parse_options(count, arguments, &options, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct trial trial = {.index = index_new(options.kernel, SEED), .is_bulk = options.is_bulk};
    struct figures figures = {0};
    status = measure(options.folder, &trial, &figures, error);
    if (status == STATUS_OK) {
        print(&trial, &figures, options.wants_json);
    }
    index_free(trial.index);
    tape_release(&trial.events);
    return status;
}

const struct command match_command = {
    .name = "match",
    .usage = "DIR [--json] [--bulk] [--kernel portable|avx2]",
    .help = "Times the index alone, on DIR/filters.txt (one a line) and DIR/events.jsonl, by one\n"
            "thread's CPU time. Filters are parsed and inserted one by one, or with --bulk loaded\n"
            "together, as a matcher does. Matching runs from encoded events to lists of ids, and\n"
            "the best of three passes counts. `seula-bench workload` writes such folders.\n",
    .run = run,
};
