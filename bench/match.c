/* seula-bench match: the index alone. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "bench/command.h"
#include "bench/workload.h"

enum {
    SEED = 1
};

struct options {
    const char *folder;
    bool wants_json;
    enum index_kernel kernel;
};

struct trial {
    struct tape events;
    struct index *index;
    uint32_t filter_count;
};

struct figures {
    uint64_t matches;
    double ns_per_event;
    double bytes_per_filter;
    double inserts_per_s;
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
    static const struct option known[] = {
        {"json", no_argument, NULL, 'j'}, {"kernel", required_argument, NULL, 'k'}, {0}};
    enum status status = STATUS_OK;
    for (int option;
         status == STATUS_OK && (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        if (option == 'j') {
            options->wants_json = true;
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

static void insert(void *context, struct bytes text, const struct filter *filter)
{
    (void)text;
    struct trial *trial = context;
    index_insert(trial->index, trial->filter_count++, filter);
}

static enum status measure(const char *folder, struct trial *trial, struct figures *figures,
                           struct error *error)
{
    enum status status = tape_read(&trial->events, folder, error);
    if (status != STATUS_OK) {
        return status;
    }
    double start_s = thread_seconds();
    status = workload_each_filter(folder, insert, trial, error);
    if (status != STATUS_OK) {
        return status;
    }
    figures->inserts_per_s = trial->filter_count / (thread_seconds() - start_s);
    double best_s = tape_time(&trial->events, trial->index, &figures->matches);
    figures->ns_per_event = 1e9 * best_s / (double)trial->events.count;
    figures->bytes_per_filter = (double)index_bytes(trial->index) / trial->filter_count;
    return STATUS_OK;
}

static void print(const struct trial *trial, const struct figures *figures, bool wants_json)
{
    printf(wants_json ? "{\"filters\": %" PRIu32 ", \"events\": %zu, \"matches\": %" PRIu64
                        ", \"ns_per_event\": %.1f, \"bytes_per_filter\": %.1f"
                        ", \"inserts_per_s\": %.0f}\n"
                      : "%" PRIu32 " filters, %zu events, %" PRIu64 " matches\n"
                        "%.1f ns an event\n%.1f bytes a filter\n%.0f inserts a second\n",
           trial->filter_count, trial->events.count, figures->matches, figures->ns_per_event,
           figures->bytes_per_filter, figures->inserts_per_s);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct options options = {.kernel = INDEX_KERNEL_BEST};
    enum status status = parse_options(count, arguments, &options, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct trial trial = {.index = index_new(options.kernel, SEED)};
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
    .usage = "DIR [--json] [--kernel portable|avx2]",
    .help = "Times the index alone, on DIR/filters.txt (one a line) and DIR/events.jsonl, by one "
            "thread's\n"
            "CPU time. Filters are parsed and inserted one by one. Matching runs from encoded "
            "events to\n"
            "lists of ids, and the best of three passes counts. `seula-bench workload` writes such "
            "folders.\n",
    .run = run,
};
