#include "bench/run/options.h"

#include <sys/stat.h>

#include "bench/workload/generator.h"
#include "proto/base/must.h"

#define AT(field) offsetof(struct run_options, field)
#define UNSET UINT64_MAX
#define WEEK_MS (UINT64_C(7) * 24 * 3600 * 1000)

/* clang-format off */
const struct flag run_flags[] = {
    {"filters", "N", FLAG_COUNT, AT(recipe.filters), "Of a built-in workload (100000)", 0, 100000000},
    {"events", "N", FLAG_COUNT, AT(recipe.events), "Its distinct events, which go round (20000)", 1, 10000000},
    {"seed", "N", FLAG_COUNT, AT(recipe.seed), "Its seed (1)", 0, INT64_MAX},
    {"filter", "FILTER", FLAG_TEXTS, AT(filters), "A filter of your own; may be repeated", 0, 0},
    {"filter-file", "FILE", FLAG_TEXT, AT(filter_file), "Your own filters, one a line", 0, 0},
    {"event-file", "FILE", FLAG_TEXT, AT(event_file), "Your own events: CSV, TSV or JSON", 0, 0},

    {"publishers", "N", FLAG_COUNT, AT(plan.publishers), "Each has a connection (1)", 1, 256},
    {"subscribers", "N", FLAG_COUNT, AT(plan.subscribers), "The filters are dealt among them (1)", 0, 2000},
    {"connections", "N", FLAG_COUNT, AT(seula.connections), "That the subscribers share (one each)", 1, 2000},
    {"rate", "N", FLAG_COUNT, AT(plan.rate), "Events a second in all (0, which is flat out)", 0, 1000000000},
    {"window", "N", FLAG_COUNT, AT(plan.window), "Flat out, the most events on their way (100000)", 1, 1000000000},
    {"size", "BYTES", FLAG_SIZE, AT(plan.payload_bytes), "Of the payload (100; 16 beside attributes)", STAMP_BYTES, 64 * MIB},
    {"duration", "TIME", FLAG_DURATION, AT(plan.duration_ms), "Of the measured part (5s)", 1, WEEK_MS},
    {"count", "N", FLAG_COUNT, AT(plan.count), "Measure this many events instead", 1, 1000000000000},
    {"warm-up", "TIME", FLAG_DURATION, AT(plan.warm_up_ms), "Checked, but not measured (1s)", 0, WEEK_MS},
    {"patience", "TIME", FLAG_DURATION, AT(plan.patience_ms), "Give up when nothing moves for so long (10s)", 1, WEEK_MS},

    {"server", "HOST:PORT", FLAG_TEXT, AT(seula.server), "Or several, with commas (a server of its own)", 0, 0},
    {"server-flag", "FLAG", FLAG_TEXTS, AT(server_flags), "For its own server, such as --max-rate=1000", 0, 0},
    {"client-key", "FILE", FLAG_TEXT, AT(seula.client_key), "Our secret key", 0, 0},
    {"server-key", "KEY", FLAG_TEXT, AT(seula.server_key), "The nodes' public key, or its file", 0, 0},
    {"stream", "NAME", FLAG_TEXT, AT(seula.stream), "One to make and delete (seula-bench-...)", 0, 0},
    {"storage", "KIND", FLAG_TEXT, AT(seula.storage), "disk or memory", 0, 0},
    {"sync", "WHEN", FLAG_TEXT, AT(seula.sync), "always or 1s", 0, 0},
    {"retain", "LIMIT", FLAG_TEXT, AT(seula.retain), "An age or a size, such as 1GiB", 0, 0},
    {"replicas", "N", FLAG_TEXT, AT(seula.replicas), "Copies of the stream, in a cluster", 0, 0},
    {"matchers", "N", FLAG_TEXT, AT(seula.matchers), "Spread it over so many of those that run", 0, 0},
    {"sequencers", "N", FLAG_TEXT, AT(seula.sequencers), "The same", 0, 0},

    {"json", NULL, FLAG_SWITCH, AT(wants_json), "Write JSON in place of tables", 0, 0},
    {"plot", "FILE", FLAG_TEXT, AT(plot), "Draw rate and latency over time, as SVG", 0, 0},

    {"format", "FORMAT", FLAG_TEXT, AT(format), "These eight read --event-file as in `seula pub`", 0, 0},
    {"encoding", "NAME", FLAG_TEXT, AT(encoding), "Such as windows-1252", 0, 0},
    {"null", "WORD", FLAG_TEXTS, AT(null_words), "A cell that means missing", 0, 0},
    {"text", "COLUMN", FLAG_TEXTS, AT(text_columns), "Keep this column as text", 0, 0},
    {"delimiter", "CHARACTER", FLAG_TEXT, AT(delimiter), "What parts the cells", 0, 0},
    {"decimal", "MARK", FLAG_TEXT, AT(decimal), "point or comma", 0, 0},
    {"header-row", "LINE", FLAG_TEXT, AT(header_row), "The line that names the columns, or none", 0, 0},
    {"skip-bad", NULL, FLAG_SWITCH, AT(reading.skip_bad), "Pass over its bad rows", 0, 0},
    {0}};
/* clang-format on */

static enum status set_reading(struct run_options *options, struct error *error)
{
    struct reader_options *reading = &options->reading;
    const char *const pairs[][2] = {{"format", options->format},
                                    {"encoding", options->encoding},
                                    {"delimiter", options->delimiter},
                                    {"decimal", options->decimal},
                                    {"header-row", options->header_row}};
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(pairs); i++) {
        if (pairs[i][1] != NULL) {
            status = reader_options_set(reading, pairs[i][0], pairs[i][1], error);
        }
    }
    for (size_t i = 0; status == STATUS_OK && i < options->null_words.count; i++) {
        status = reader_options_set(reading, "null", options->null_words.items[i], error);
    }
    for (size_t i = 0; status == STATUS_OK && i < options->text_columns.count; i++) {
        status = reader_options_set(reading, "text", options->text_columns.items[i], error);
    }
    reading->name = options->event_file;
    reading->may_look_ahead = true;
    return status;
}

static bool has_own_filters(const struct run_options *options)
{
    return options->filters.count > 0 || options->filter_file != NULL;
}

static bool is_folder(const char *name)
{
    struct stat facts;
    return !generator_knows(name) && strcmp(name, "none") != 0 && stat(name, &facts) == 0 &&
           S_ISDIR(facts.st_mode);
}

static const char *find_conflict(const struct run_options *options)
{
    const struct recipe *recipe = &options->recipe;
    bool is_built_in = generator_knows(recipe->name);
    if (!is_built_in && strcmp(recipe->name, "none") != 0 && !is_folder(recipe->name)) {
        return "the workload must be none, ranges, skewed, ticker, rules, longtail, sparse or a "
               "folder; give a file with --event-file or --filter-file";
    }
    if (recipe->filters != UNSET && (!is_built_in || has_own_filters(options))) {
        return "--filters counts the filters of a built-in workload, which is not in use";
    }
    if (recipe->events != UNSET && (!is_built_in || options->event_file != NULL)) {
        return "--events counts the distinct events of a built-in workload, which is not in use; "
               "--count ends a run";
    }
    if (strcmp(recipe->name, "none") == 0 && has_own_filters(options) &&
        options->event_file == NULL) {
        return "filters need events with attributes: name a workload, or give --event-file";
    }
    if (options->plan.count > 0 && options->plan.duration_ms != UNSET) {
        return "give --count or --duration, not both";
    }
    if (options->seula.server != NULL) {
        return options->server_flags.count > 0 ? "--server-flag is for a run with no --server"
                                               : NULL;
    }
    return options->seula.client_key != NULL || options->seula.server_key != NULL
               ? "keys are for a server that --server names"
               : NULL;
}

static uint64_t given_or(uint64_t given, uint64_t usual)
{
    return given == UNSET ? usual : given;
}

static void fill_in(struct run_options *options)
{
    struct recipe *recipe = &options->recipe;
    struct plan *plan = &options->plan;
    bool has_attributes = strcmp(recipe->name, "none") != 0 || options->event_file != NULL;
    recipe->filters =
        given_or(recipe->filters, has_own_filters(options) ? 0 : RECIPE_DEFAULT.filters);
    recipe->events =
        given_or(recipe->events, options->event_file != NULL ? 0 : RECIPE_DEFAULT.events);
    plan->duration_ms = given_or(plan->duration_ms, PLAN_DEFAULT.duration_ms);
    plan->payload_bytes =
        given_or(plan->payload_bytes, has_attributes ? STAMP_BYTES : PLAN_DEFAULT.payload_bytes);
}

enum status run_options_parse(struct run_options *options, int count, char **arguments,
                              struct error *error)
{
    *options = (struct run_options){.plan = PLAN_DEFAULT, .recipe = RECIPE_DEFAULT};
    options->recipe.filters = options->recipe.events = UNSET;
    options->plan.duration_ms = options->plan.payload_bytes = UNSET;
    texts words = {0};
    enum status status = flags_parse(run_flags, count, arguments, options, &words, error);
    options->recipe.name = words.count > 0 ? words.items[0] : "none";
    const char *conflict = words.count > 1 ? "give one workload" : find_conflict(options);
    ARRAY_RELEASE(&words);
    if (status == STATUS_OK && conflict != NULL) {
        return FAIL(error, STATUS_INVALID, "%s", conflict);
    }
    fill_in(options);
    return status == STATUS_OK ? set_reading(options, error) : status;
}

void run_options_release(struct run_options *options)
{
    ARRAY_RELEASE(&options->server_flags);
    ARRAY_RELEASE(&options->filters);
    ARRAY_RELEASE(&options->null_words);
    ARRAY_RELEASE(&options->text_columns);
    reader_options_release(&options->reading);
}

static enum status load_named(const struct run_options *options, struct workload *workload,
                              struct error *error)
{
    const char *name = options->recipe.name;
    if (!is_folder(name)) {
        bool is_needed = generator_knows(name) || options->event_file == NULL;
        return is_needed ? workload_generate(workload, &options->recipe, error) : STATUS_OK;
    }
    enum status status =
        options->event_file == NULL ? tape_read(&workload->events, name, error) : STATUS_OK;
    return status == STATUS_OK && !has_own_filters(options)
               ? workload_add_filters(workload, name, "filters.txt", error)
               : status;
}

enum status run_options_load(const struct run_options *options, struct workload *workload,
                             struct error *error)
{
    enum status status = load_named(options, workload, error);
    for (size_t i = 0; status == STATUS_OK && i < options->filters.count; i++) {
        status = workload_add_filter(workload, options->filters.items[i], error);
    }
    if (status == STATUS_OK && options->filter_file != NULL) {
        status = workload_add_filters(workload, NULL, options->filter_file, error);
    }
    if (status == STATUS_OK && options->event_file != NULL) {
        status = tape_read_file(&workload->events, &options->reading, error);
    }
    return status;
}
