/* seula-bench match: the index alone. */
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "bench/command.h"
#include "bench/file.h"
#include "matcher/index/index.h"
#include "proto/base/must.h"
#include "proto/event/batch.h"
#include "proto/formats/filter_file.h"
#include "proto/formats/reader.h"

enum {
    PASSES = 3,
    SEED = 1
};

struct options {
    const char *folder;
    bool wants_json;
    enum index_kernel kernel;
};

struct workload {
    struct batch_writer writer;
    struct buffer batches; /* Each after its size. */
    size_t event_count;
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

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void end_batch(struct workload *workload)
{
    struct buffer batch = {0};
    batch_writer_take(&workload->writer, &batch);
    buffer_append_sized(&workload->batches, buffer_bytes(&batch));
    MUST(!batch.failed && !workload->batches.failed);
    buffer_release(&batch);
}

static enum status take_event(void *context, const struct event *event, uint64_t line,
                              struct error *error)
{
    (void)line;
    (void)error;
    struct workload *workload = context;
    if (batch_writer_add(&workload->writer, event) != STATUS_OK) {
        end_batch(workload);
        MUST(batch_writer_add(&workload->writer, event) == STATUS_OK);
    }
    workload->event_count++;
    return STATUS_OK;
}

static enum status take_events(void *context, const char *path, struct bytes text,
                               struct error *error)
{
    struct workload *workload = context;
    struct reader_options options = {.name = path, .format = FORMAT_JSONL};
    struct reader_sink sink = {.context = workload, .event = take_event};
    struct reader *reader;
    enum status status = reader_new(&options, &LIMITS_DEFAULT, &sink, &reader, error);
    if (status == STATUS_OK) {
        status = reader_push(reader, text, error);
    }
    if (status == STATUS_OK) {
        status = reader_finish(reader, error);
    }
    reader_free(reader);
    return status == STATUS_OK && workload->event_count == 0
               ? FAIL(error, STATUS_INVALID, "%s has no events", path)
               : status;
}

static enum status take_filter(struct workload *workload, struct bytes line, struct error *error)
{
    struct filter *filter;
    enum status status = filter_parse(line, &LIMITS_DEFAULT, &filter, error);
    if (status == STATUS_OK) {
        index_insert(workload->index, workload->filter_count++, filter);
        filter_free(filter);
    }
    return status;
}

static enum status take_filters(void *context, const char *path, struct bytes text,
                                struct error *error)
{
    struct workload *workload = context;
    struct filter_file file = {.rest = text};
    enum status status = filter_file_check(text, path, error);
    for (struct bytes line; status == STATUS_OK && filter_file_next(&file, &line);) {
        status = take_filter(workload, line, error);
        if (status != STATUS_OK) {
            error_prefix(error, "%s:%" PRIu64 ": ", path, file.line);
        }
    }
    return status == STATUS_OK && workload->filter_count == 0
               ? FAIL(error, STATUS_INVALID, "%s has no filters", path)
               : status;
}

/* Returns the pairs of an event and a filter that match. */
static uint64_t match_all(const struct workload *workload, struct names *names,
                          struct index_matches *matches)
{
    uint64_t total = 0;
    for (struct cursor cursor = cursor_over(buffer_bytes(&workload->batches));
         cursor.rest.size > 0;) {
        struct batch batch = batch_open(cursor_sized(&cursor));
        MUST(names_load(names, batch.names, NULL) == STATUS_OK);
        while (batch.events.size > 0) {
            struct event events[INDEX_BATCH_MAX];
            size_t count = 0;
            while (count < INDEX_BATCH_MAX && batch.events.size > 0) {
                events[count++] = event_take(&batch.events, names);
            }
            index_match(workload->index, events, count, matches);
            total += matches->starts[count];
        }
    }
    return total;
}

static enum status measure(const char *folder, struct workload *workload, struct figures *figures,
                           struct error *error)
{
    enum status status = file_read(folder, "events.jsonl", take_events, workload, error);
    if (status != STATUS_OK) {
        return status;
    }
    end_batch(workload);
    double start_s = thread_seconds();
    status = file_read(folder, "filters.txt", take_filters, workload, error);
    if (status != STATUS_OK) {
        return status;
    }
    figures->inserts_per_s = workload->filter_count / (thread_seconds() - start_s);

    struct names names = {0};
    struct index_matches matches = {0};
    double best_s = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        start_s = thread_seconds();
        figures->matches = match_all(workload, &names, &matches);
        best_s = fmin(best_s, thread_seconds() - start_s);
    }
    names_release(&names);
    ARRAY_RELEASE(&matches.ids);
    figures->ns_per_event = 1e9 * best_s / (double)workload->event_count;
    figures->bytes_per_filter = (double)index_bytes(workload->index) / workload->filter_count;
    return STATUS_OK;
}

static void print(const struct workload *workload, const struct figures *figures, bool wants_json)
{
    printf(wants_json ? "{\"filters\": %" PRIu32 ", \"events\": %zu, \"matches\": %" PRIu64
                        ", \"ns_per_event\": %.1f, \"bytes_per_filter\": %.1f"
                        ", \"inserts_per_s\": %.0f}\n"
                      : "%" PRIu32 " filters, %zu events, %" PRIu64 " matches\n"
                        "%.1f ns an event\n%.1f bytes a filter\n%.0f inserts a second\n",
           workload->filter_count, workload->event_count, figures->matches, figures->ns_per_event,
           figures->bytes_per_filter, figures->inserts_per_s);
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct options options = {.kernel = INDEX_KERNEL_BEST};
    enum status status = parse_options(count, arguments, &options, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct workload workload = {.index = index_new(options.kernel, SEED)};
    struct figures figures = {0};
    status = measure(options.folder, &workload, &figures, error);
    if (status == STATUS_OK) {
        print(&workload, &figures, options.wants_json);
    }
    index_free(workload.index);
    buffer_release(&workload.batches);
    batch_writer_release(&workload.writer);
    return status;
}

const struct command match_command = {
    "match", "DIR [--json] [--kernel portable|avx2]",
    "Times the index alone, on DIR/filters.txt (one a line) and DIR/events.jsonl, by one thread's\n"
    "CPU time. Filters are parsed and inserted one by one. Matching runs from encoded events to\n"
    "lists of ids, and the best of three passes counts. bench/workload.py writes such folders.\n",
    run};
