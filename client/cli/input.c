#include "client/cli/input.h"

#include <inttypes.h>

#include "client/cli/report.h"
#include "client/cli/source.h"

enum {
    SKIPS_REPORTED = 10
};

const struct flag input_flags[] = {
    {"format", "FORMAT", "csv, tsv, jsonl or json (default: by the name or the first bytes)"},
    {"encoding", "NAME", "Such as windows-1252 or utf-16 (default utf-8)"},
    {"skip-bad", NULL, "Pass over bad rows, and count them"},
    {"null", "WORD", "A cell that means missing, such as NA; may be repeated"},
    {"text", "COLUMN", "Keep this column as text; may be repeated"},
    {"delimiter", "CHARACTER", "What parts the cells, such as ';' or tab (default: found)"},
    {"decimal", "MARK", "point or comma (default: found)"},
    {"header-row", "LINE", "The line that names the columns, or none (default: found)"},
    {0},
};

struct reading {
    struct input *input;
    const struct input_sink *sink;
    const char *name; /* Of the file in hand. */
};

static enum status set_options(struct reader_options *options, const struct arguments *arguments,
                               struct error *error)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < arguments->flags.count; i++) {
        struct given_flag flag = arguments->flags.items[i];
        if (strcmp(flag.name, "skip-bad") == 0) {
            options->skip_bad = true;
        } else if (flags_contain(input_flags, flag.name)) {
            status = reader_options_set(options, flag.name, flag.value, error);
        }
    }
    return status;
}

enum status input_prepare(struct input *input, const struct arguments *arguments,
                          struct error *error)
{
    static const char *const standard_input[] = {"-"};
    bool has_paths = arguments->words.count > 1;
    input->paths = has_paths ? arguments->words.items + 1 : standard_input;
    input->path_count = has_paths ? arguments->words.count - 1 : 1;

    enum status status = set_options(&input->options, arguments, error);
    bool knows_total = true;
    for (size_t i = 0; status == STATUS_OK && i < input->path_count; i++) {
        uint64_t size_bytes = 0;
        status = source_check(input->paths[i], &size_bytes, error);
        knows_total = knows_total && size_bytes > 0;
        input->total_bytes = knows_total ? input->total_bytes + size_bytes : 0;
    }
    return status;
}

void input_release(struct input *input)
{
    reader_options_release(&input->options);
}

static void count_skipped(void *context, const char *message)
{
    struct input *input = ((struct reading *)context)->input;
    if (++input->skipped_count <= SKIPS_REPORTED) {
        report("skipped %s", message);
    }
}

static enum status pass_event(void *context, const struct event *event, uint64_t line,
                              struct error *error)
{
    struct reading *reading = context;
    enum status status = reading->sink->event(reading->sink->context, event, error);
    if (status != STATUS_INVALID) {
        return status;
    }
    error_prefix(error, "%s:%" PRIu64 ": ", reading->name, line);
    if (!reading->input->options.skip_bad) {
        return status;
    }
    count_skipped(reading, error->message);
    return STATUS_OK;
}

static enum status feed(struct reading *reading, struct source *source, struct reader *reader,
                        struct error *error)
{
    enum status status = STATUS_OK;
    while (status == STATUS_OK) {
        struct bytes chunk;
        status = source_read(source, &chunk, error);
        if (status == STATUS_END) {
            return reader_finish(reader, error);
        }
        if (chunk.size > 0) {
            status = reader_push(reader, chunk, error);
            reading->input->read_bytes += chunk.size;
        }
        if (status == STATUS_OK) {
            status = reading->sink->pause(reading->sink->context, error);
        }
    }
    return status;
}

static enum status read_path(struct reading *reading, const char *path, const struct limits *limits,
                             struct error *error)
{
    struct source source;
    enum status status = source_open(&source, path, error);
    if (status != STATUS_OK) {
        return status;
    }
    reading->input->is_typed = source.is_terminal;
    struct reader_options options = reading->input->options;
    options.name = reading->name = source.name;
    options.may_look_ahead = source.is_regular;
    struct reader_sink sink = {reading, pass_event, report_warning, count_skipped};
    struct reader *reader = NULL;
    status = reader_new(&options, limits, &sink, &reader, error);
    if (status == STATUS_OK) {
        status = feed(reading, &source, reader, error);
        reader_free(reader);
    }
    source_close(&source);
    return status;
}

enum status input_read(struct input *input, const struct limits *limits,
                       const struct input_sink *sink, struct error *error)
{
    struct reading reading = {.input = input, .sink = sink};
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < input->path_count; i++) {
        status = read_path(&reading, input->paths[i], limits, error);
    }
    if (input->skipped_count > 0) {
        report("%" PRIu64 " bad row%s skipped", input->skipped_count, plural(input->skipped_count));
    }
    return status == STATUS_LIMIT ? STATUS_INVALID : status;
}
