/* seula explain */
#include "proto/filter/explain.h"
#include "client/cli/filters.h"
#include "client/cli/input.h"
#include "client/cli/output.h"
#include "client/cli/report.h"

struct explainer {
    struct filter *filter;
    struct buffer lines;
};

static enum status explain(void *context, const struct event *event, struct error *error)
{
    (void)error;
    struct explainer *explainer = context;
    filter_explain(explainer->filter, event, &explainer->lines);
    buffer_append_u8(&explainer->lines, '\n');
    return STATUS_OK;
}

static enum status write_lines(void *context, struct error *error)
{
    return output_write(&((struct explainer *)context)->lines, error);
}

static enum status explain_input(struct explainer *explainer, struct input *input,
                                 struct error *error)
{
    struct input_sink sink = {explainer, explain, write_lines};
    enum status status = input_read(input, &LIMITS_DEFAULT, &sink, error);
    enum status written = write_lines(explainer, status == STATUS_OK ? error : NULL);
    return status == STATUS_OK ? written : status;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct input input = {0};
    struct explainer explainer = {0};
    enum status status =
        filters_parse_one(arguments->words.items[0], &LIMITS_DEFAULT, &explainer.filter, &error);
    if (status == STATUS_OK) {
        filters_warn_if_futile(explainer.filter);
        status = input_prepare(&input, arguments, &error);
    }
    if (status == STATUS_OK) {
        status = explain_input(&explainer, &input, &error);
    }
    input_release(&input);
    filter_free(explainer.filter);
    buffer_release(&explainer.lines);
    return report_outcome(status, &error);
}

const struct command explain_command = {
    .name = "explain",
    .words = "FILTER [FILE...]",
    .words_min = 1,
    .words_max = WORDS_UNLIMITED,
    .summary = "Say why each event does or does not match a filter",
    .details = "It needs no server, and reads files or stdin as pub does.\n\n"
               "  echo '{\"Mag\": 5.1}' | seula explain 'mag > 4'\n",
    .flags = {input_flags},
    .run = run,
};
