/* seula-bench cluster: what more matchers add, by each one's own CPU time. */
#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "bench/command.h"
#include "bench/drive.h"
#include "proto/base/must.h"
#include "proto/base/units.h"

enum {
    WIDTHS_MAX = 7 /* 1, 2, 4... OWNERS_MAX. */
};

struct options {
    const char *folder;
    const char *server;
    uint64_t matchers;
    uint64_t round_events;
    bool wants_json;
};

/* The rows of the result: the cluster by two clocks, and then the schemes. */
enum {
    ROW_MATCHING,
    ROW_PROCESSES,
    ROW_SCHEMES,
    ROW_COUNT = ROW_SCHEMES + SCHEME_COUNT
};

static const struct {
    const char *key;
    const char *title;
} rows[ROW_COUNT] = {
    [ROW_MATCHING] = {"cluster", "The cluster, by its matchers' time in matching"},
    [ROW_PROCESSES] = {"cluster_processes", "The cluster, by all of its matchers' time"},
    [ROW_SCHEMES + SCHEME_HPARTITION] = {"hpartition", "The index in this process: HPartition"},
    [ROW_SCHEMES + SCHEME_COPY] = {"copy", "The index in this process: all filters everywhere"},
    [ROW_SCHEMES +
        SCHEME_HASH] = {"hash", "The index in this process: filters hashed, events broadcast"},
};

struct summary {
    double events_per_s; /* At which the busiest matcher would fill a core. */
    double busiest_over_mean;
    double most_events_over_mean;
    double most_filters_share;
};

struct column {
    uint32_t width;
    struct summary summaries[ROW_COUNT];
    double leader_events_per_s;
    double sequencer_events_per_s;
};

struct table {
    const struct workload *workload;
    uint64_t matches;
    size_t count;
    struct column columns[WIDTHS_MAX];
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

static double rate_of(const struct workload *workload, double pass_s)
{
    return (double)workload->events.count / fmax(pass_s, 1e-9);
}

static struct summary summarize(const struct workload *workload, const struct spread *spread)
{
    struct portion most = {0};
    struct portion all = {0};
    for (uint32_t i = 0; i < spread->width; i++) {
        const struct portion *portion = &spread->portions[i];
        most =
            (struct portion){MAX(most.filters, portion->filters), MAX(most.events, portion->events),
                             fmax(most.seconds, portion->seconds)};
        all.events += portion->events;
        all.seconds += portion->seconds;
    }
    return (struct summary){
        .events_per_s = rate_of(workload, most.seconds),
        .busiest_over_mean = most.seconds * spread->width / fmax(all.seconds, 1e-9),
        .most_events_over_mean = (double)most.events * spread->width / fmax((double)all.events, 1),
        .most_filters_share = (double)most.filters / (double)workload->filters.count};
}

static enum status add_column(struct table *table, struct drive *drive, uint32_t width,
                              struct error *error)
{
    const struct workload *workload = table->workload;
    struct cost cost = drive_measure(drive, width);
    table->matches = table->count == 0 ? cost.matching.matches : table->matches;
    struct column *column = &table->columns[table->count++];
    *column = (struct column){.width = width,
                              .leader_events_per_s = rate_of(workload, cost.leader_s),
                              .sequencer_events_per_s = rate_of(workload, cost.sequencer_s)};
    for (int row = 0; row < ROW_COUNT; row++) {
        struct spread spread = row == ROW_MATCHING ? cost.matching : cost.processes;
        if (row >= ROW_SCHEMES) {
            spread = spread_in_process(workload, (enum scheme)(row - ROW_SCHEMES), width);
        }
        if (spread.matches != table->matches) {
            return FAIL(error, STATUS_SYSTEM,
                        "%s has %" PRIu64 " matches on %" PRIu32
                        " matchers, but the cluster had %" PRIu64 " on one",
                        rows[row].key, spread.matches, width, table->matches);
        }
        column->summaries[row] = summarize(workload, &spread);
    }
    return STATUS_OK;
}

static enum status measure(const struct options *options, struct table *table, struct error *error)
{
    uint32_t widest = (uint32_t)options->matchers;
    struct drive *drive = drive_new(options->server, table->workload, options->round_events);
    uint32_t running = drive_running_matchers(drive);
    enum status status =
        running >= widest ? add_column(table, drive, 1, error)
                          : FAIL(error, STATUS_INVALID,
                                 "it needs a cluster with %" PRIu32 " matchers, and found %" PRIu32
                                 "; lower --matchers, or run python3 -m bench.measure.scaling",
                                 widest, running);
    for (uint32_t width = 1; status == STATUS_OK && width < widest;) {
        width = MIN(2 * width, widest);
        status = add_column(table, drive, width, error);
    }
    drive_free(drive);
    return status;
}

static double gain_of(const struct table *table, const struct column *column, int row)
{
    return column->summaries[row].events_per_s / table->columns[0].summaries[row].events_per_s;
}

/* The fewest matchers that could take more than the leader can give, or 0. */
static uint32_t find_leader_limit(const struct table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct column *column = &table->columns[i];
        if (column->summaries[ROW_PROCESSES].events_per_s > column->leader_events_per_s) {
            return column->width;
        }
    }
    return 0;
}

static json_t *describe_column(const struct table *table, const struct column *column)
{
    json_t *json = json_pack("{si sf sf}", "matchers", (int)column->width, "leader_events_per_s",
                             column->leader_events_per_s, "sequencer_events_per_s",
                             column->sequencer_events_per_s);
    for (int row = 0; row < ROW_COUNT; row++) {
        const struct summary *summary = &column->summaries[row];
        json_t *figures =
            json_pack("{sf sf sf sf sf}", "events_per_s", summary->events_per_s, "gain",
                      gain_of(table, column, row), "busiest_over_mean", summary->busiest_over_mean,
                      "most_events_over_mean", summary->most_events_over_mean, "most_filters_share",
                      summary->most_filters_share);
        MUST(json_object_set_new(json, rows[row].key, figures) == 0);
    }
    return json;
}

static void print_json(const struct table *table)
{
    json_t *widths = json_array();
    for (size_t i = 0; i < table->count; i++) {
        MUST(json_array_append_new(widths, describe_column(table, &table->columns[i])) == 0);
    }
    uint32_t limit = find_leader_limit(table);
    json_t *json = json_pack(
        "{sI sI sI so so}", "filters", (json_int_t)table->workload->filters.count, "events",
        (json_int_t)table->workload->events.count, "matches", (json_int_t)table->matches,
        "leader_is_limit_from", limit == 0 ? json_null() : json_integer(limit), "widths", widths);
    char *text = must_have(json_dumps(must_have(json), JSON_REAL_PRECISION(4)));
    puts(text);
    free(text);
    json_decref(json);
}

static void print_row(const struct table *table, int row)
{
    printf("\n%s\nMatchers     Events/s    Gain  Busiest/mean  Most events/mean  Most filters\n",
           rows[row].title);
    for (size_t i = 0; i < table->count; i++) {
        const struct column *column = &table->columns[i];
        const struct summary *summary = &column->summaries[row];
        printf("%8" PRIu32 " %12.0f %6.1fx %13.2f %17.2f %12.1f%%\n", column->width,
               summary->events_per_s, gain_of(table, column, row), summary->busiest_over_mean,
               summary->most_events_over_mean, 100 * summary->most_filters_share);
    }
}

static void print_text(const struct table *table)
{
    printf(
        "%zu filters, %zu events, %" PRIu64 " matches at every width\n"
        "Rates come from CPU time, not wall time: each would fill one core of the busiest node.\n",
        table->workload->filters.count, table->workload->events.count, table->matches);
    for (int row = 0; row < ROW_COUNT; row++) {
        print_row(table, row);
    }
    printf("\nThe other nodes, by all of their time\n"
           "Matchers  Leader's events/s  Sequencer's events/s\n");
    for (size_t i = 0; i < table->count; i++) {
        const struct column *column = &table->columns[i];
        printf("%8" PRIu32 " %18.0f %21.0f\n", column->width, column->leader_events_per_s,
               column->sequencer_events_per_s);
    }
    uint32_t limit = find_leader_limit(table);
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
    struct table table = {.workload = &workload};
    enum status status = parse_options(count, arguments, &options, error);
    if (status == STATUS_OK) {
        status = workload_read(&workload, options.folder, error);
    }
    if (status == STATUS_OK) {
        status = measure(&options, &table, error);
    }
    if (status == STATUS_OK) {
        (options.wants_json ? print_json : print_text)(&table);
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
        "`python3 -m bench.measure.scaling` starts a cluster and runs this.\n",
    .run = run,
};
