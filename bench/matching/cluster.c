/* seula-bench cluster: what more matchers add, by each one's own CPU time. */
#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "bench/command.h"
#include "bench/matching/widths.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

struct options {
    const char *folder;
    const char *server;
    uint64_t matchers;
    uint64_t round_events;
    bool wants_json;
};

static enum status parse_options(int count, char **arguments, struct options *options,
                                 struct error *error)
{
    static const struct option known[] = {{"json", no_argument, NULL, 'j'},
                                          {"server", required_argument, NULL, 's'},
                                          {"matchers", required_argument, NULL, 'm'},
                                          {"events", required_argument, NULL, 'e'},
                                          {0}};
    enum status status = STATUS_OK;
    for (int option;
         status == STATUS_OK && (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        if (option == 'j') {
            options->wants_json = true;
        } else if (option == 's') {
            options->server = optarg;
        } else if (option == 'm' || option == 'e') {
            status = units_parse_count(
                optarg, option == 'm' ? &options->matchers : &options->round_events, error);
        } else {
            status = FAIL(error, STATUS_INVALID, "it takes %s", cluster_command.usage);
        }
    }
    if (status != STATUS_OK) {
        return status;
    }
    if (options->matchers == 0 || options->matchers > OWNERS_MAX || options->round_events == 0) {
        return FAIL(error, STATUS_INVALID, "use 1 to %d --matchers, and 1 or more --events",
                    OWNERS_MAX);
    }
    options->folder = arguments[count - 1];
    return optind == count - 1
               ? STATUS_OK
               : FAIL(error, STATUS_INVALID, "give one folder, with filters.txt and events.jsonl");
}

static enum status measure(const struct options *options, struct widths *widths,
                           struct error *error)
{
    uint32_t widest = (uint32_t)options->matchers;
    struct drive *drive = drive_new(options->server, widths->workload, options->round_events);
    uint32_t running = drive_running_matchers(drive);
    enum status status =
        running >= widest ? widths_add(widths, drive, 1, error)
                          : FAIL(error, STATUS_INVALID,
                                 "it needs a cluster with %" PRIu32 " matchers, and found %" PRIu32
                                 "; lower --matchers, or run `seula-bench papers matchers`",
                                 widest, running);
    for (uint32_t width = 1; status == STATUS_OK && width < widest;) {
        width = MIN(2 * width, widest);
        status = widths_add(widths, drive, width, error);
    }
    drive_free(drive);
    return status;
}

/* The fewest matchers that could take more than the leader can give, or 0. */
static uint32_t find_leader_limit(const struct widths *widths)
{
    for (size_t i = 0; i < widths->count; i++) {
        const struct column *column = &widths->columns[i];
        if (column->summaries[ROW_PROCESSES].events_per_s > column->leader_events_per_s) {
            return column->width;
        }
    }
    return 0;
}

static void print_json(const struct widths *widths)
{
    json_t *list = json_array();
    for (size_t i = 0; i < widths->count; i++) {
        MUST(json_array_append_new(list, widths_describe(widths, &widths->columns[i])) == 0);
    }
    uint32_t limit = find_leader_limit(widths);
    json_t *json = json_pack(
        "{sI sI sI so so}", "filters", (json_int_t)widths->workload->filters.count, "events",
        (json_int_t)widths->workload->events.count, "matches", (json_int_t)widths->matches,
        "leader_is_limit_from", limit == 0 ? json_null() : json_integer(limit), "widths", list);
    char *text = must_have(json_dumps(must_have(json), JSON_REAL_PRECISION(4)));
    puts(text);
    free(text);
    json_decref(json);
}

static void print_row(const struct widths *widths, int row)
{
    printf("\n%s\nMatchers     Events/s    Gain  Busiest/mean  Most events/mean  Most filters\n",
           row_names[row].title);
    for (size_t i = 0; i < widths->count; i++) {
        const struct column *column = &widths->columns[i];
        const struct summary *summary = &column->summaries[row];
        printf("%8" PRIu32 " %12.0f %6.1fx %13.2f %17.2f %12.1f%%\n", column->width,
               summary->events_per_s, widths_gain(widths, column, row), summary->busiest_over_mean,
               summary->most_events_over_mean, 100 * summary->most_filters_share);
    }
}

static void print_text(const struct widths *widths)
{
    printf(
        "%zu filters, %zu events, %" PRIu64 " matches at every width\n"
        "Rates come from CPU time, not wall time: each would fill one core of the busiest node.\n",
        widths->workload->filters.count, widths->workload->events.count, widths->matches);
    for (int row = 0; row < ROW_COUNT; row++) {
        print_row(widths, row);
    }
    printf("\nThe other nodes, by all of their time\n"
           "Matchers  Leader's events/s  Sequencer's events/s\n");
    for (size_t i = 0; i < widths->count; i++) {
        const struct column *column = &widths->columns[i];
        printf("%8" PRIu32 " %18.0f %21.0f\n", column->width, column->leader_events_per_s,
               column->sequencer_events_per_s);
    }
    uint32_t limit = find_leader_limit(widths);
    if (limit == 0) {
        printf("The leader keeps up with the matchers at every width.\n");
    } else {
        printf("The matchers could take more than the leader from a width of %" PRIu32 ".\n",
               limit);
    }
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct options options = {.matchers = 16, .round_events = 100000};
    struct workload workload = {0};
    struct widths widths = {.workload = &workload};
    enum status status = parse_options(count, arguments, &options, error);
    if (status == STATUS_OK) {
        status = workload_read(&workload, options.folder, error);
    }
    if (status == STATUS_OK) {
        status = measure(&options, &widths, error);
    }
    if (status == STATUS_OK) {
        (options.wants_json ? print_json : print_text)(&widths);
    }
    workload_release(&workload);
    return status;
}

const struct command cluster_command = {
    .name = "cluster",
    .usage = "DIR [--server HOST:PORT] [--matchers N] [--events N] [--json]",
    .help =
        "Runs DIR's filters and events through an idle cluster on 1, 2, 4... up to 16 matchers, "
        "in\n"
        "rounds of at least 100000 events. Capacity comes from each node's own CPU time, so the\n"
        "nodes may share a machine. Beside that it times the index in this process, with "
        "HPartition,\n"
        "with all filters everywhere, and with filters hashed. All must find as many matches.\n"
        "`seula-bench papers matchers` does the same on a cluster that it starts.\n",
    .run = run,
};
