/* seula scale and seula scaling: the size of the cluster, and how it is chosen. */
#include "client/cli/answer.h"
#include "client/cli/overview.h"
#include "client/cli/report.h"
#include "client/cli/table.h"
#include "proto/base/units.h"

static void show_layers(struct buffer *out, json_t *answer)
{
    table_write(out, json_object_get(answer, "layers"),
                (const char *[]){"layer", "wanted", "pinned", "serving", "starting", "quarantined",
                                 "arrival_rate", "service_rate", "backlog", "finding", NULL});
}

static void show_settings(struct buffer *out, json_t *answer)
{
    table_write(out, json_object_get(answer, "settings"),
                (const char *[]){"name", "value", "help", NULL});
    json_t *changes =
        json_pack("[{sO*}]", "overruling the flags", json_object_get(answer, "changes"));
    if (json_array_size(json_object_get(answer, "changes")) > 0) {
        buffer_append_u8(out, '\n');
        table_write(out, changes, (const char *[]){"overruling the flags", NULL});
    }
    json_decref(changes);
}

static void show_scaling(struct buffer *out, json_t *answer)
{
    table_write_members(out, answer);
    buffer_append_text(out, "\nLayers\n");
    show_layers(out, answer);
    table_write_section(
        out, "The driver's nodes", json_object_get(answer, "nodes"),
        (const char *[]){"name", "type", "state", "age_seconds", "paid_seconds_left", NULL});
    buffer_append_text(out, "\nSettings\n");
    show_settings(out, answer);
}

static void show_history(struct buffer *out, json_t *answer)
{
    table_write(out, json_object_get(answer, "decisions"),
                (const char *[]){"time", "layer", "action", "from", "to", "node", "reason", NULL});
}

static void warn_of_too_few(struct remote *remote, const char *kind, uint64_t wanted)
{
    json_t *answer = remote_ask_briefly(remote, "status", NULL);
    const json_t *nodes = json_object_get(answer, "nodes");
    size_t running = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const json_t *roles = json_object_get(node, "roles");
        for (size_t j = 0; j < json_array_size(roles) && member_is(node, "state", "serving"); j++) {
            const char *role = json_string_value(json_array_get(roles, j));
            running += role != NULL && strncmp(role, kind, strlen(kind) - strlen("s")) == 0;
        }
    }
    if (answer != NULL && running < wanted) {
        report("warning: there are too few %s (%zu); the stream spreads further as more join", kind,
               running);
    }
    json_decref(answer);
}

static enum status ask_scale(struct remote *remote, const struct arguments *arguments,
                             json_t **answer, struct error *error)
{
    const char *kind = arguments->command->verb;
    const char *width = arguments->words.items[0];
    const char *stream = arguments_value(arguments, "stream");
    enum status status = remote_set(remote, kind, width, error);
    if (status == STATUS_OK) {
        status = remote_ask(remote, stream != NULL ? "stream-set" : "scaling-set", stream, answer,
                            error);
    }
    uint64_t wanted;
    if (status == STATUS_OK && stream != NULL &&
        units_parse_count(width, &wanted, NULL) == STATUS_OK) {
        warn_of_too_few(remote, kind, wanted);
    }
    return status;
}

static enum status ask_set(struct remote *remote, const struct arguments *arguments,
                           json_t **answer, struct error *error)
{
    struct buffer pairs = {0};
    enum status status = STATUS_OK;
    for (size_t i = 0; i < arguments->words.count && status == STATUS_OK; i++) {
        const char *word = arguments->words.items[i];
        buffer_print(&pairs, "%s ", word);
        if (strchr(word, '=') == NULL || strchr(word, ' ') != NULL) {
            status = FAIL(error, STATUS_INVALID,
                          "'%s' is not NAME=VALUE, with no spaces, such as policy=hpa", word);
        }
    }
    if (status == STATUS_OK &&
        (status = remote_set(remote, "tuning", buffer_text(&pairs), error)) == STATUS_OK) {
        status = remote_ask(remote, "scaling-set", NULL, answer, error);
    }
    buffer_release(&pairs);
    return status;
}

static int run_scale(const struct arguments *arguments)
{
    return answer_inquiry(
        arguments,
        (struct inquiry){.ask = ask_scale,
                         .show = arguments_has(arguments, "stream") ? show_stream : show_layers});
}

static int run_show(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.request = "scaling", .show = show_scaling});
}

static int run_history(const struct arguments *arguments)
{
    return answer_inquiry(arguments,
                          (struct inquiry){.request = "scaling-history", .show = show_history});
}

static int run_set(const struct arguments *arguments)
{
    return answer_inquiry(arguments, (struct inquiry){.ask = ask_set, .show = show_settings});
}

static int run_reset(const struct arguments *arguments)
{
    return answer_inquiry(arguments,
                          (struct inquiry){.request = "scaling-reset", .show = show_settings});
}

static const struct flag scale_flags[] = {
    {"stream", "STREAM", "Spread this stream over N of those that are running, and start none"},
    {0},
};

#define SCALE_COMMAND(kind)                                                                        \
    {                                                                                              \
        .name = "scale", .verb = #kind, .words = "N|auto", .words_min = 1, .words_max = 1,         \
        .summary = "Hold the cluster at N " #kind,                                                 \
        .details = "auto leaves the number to the cluster again.\n"                                \
                   "It does not wait for nodes to start or stop.\n",                               \
        .flags = {scale_flags, json_flags}, .run = run_scale                                       \
    }

const struct command scale_matchers_command = SCALE_COMMAND(matchers);
const struct command scale_sequencers_command = SCALE_COMMAND(sequencers);

const struct command scaling_command = {
    .name = "scaling",
    .summary = "Show each layer's load and size, the cost, and scaling's settings",
    .flags = {json_flags},
    .run = run_show,
};

const struct command scaling_history_command = {
    .name = "scaling",
    .verb = "history",
    .summary = "List the latest decisions, with their reasons",
    .details = "--json adds the figures that each was made from.\n",
    .flags = {json_flags},
    .run = run_history,
};

const struct command scaling_set_command = {
    .name = "scaling",
    .verb = "set",
    .words = "NAME=VALUE...",
    .words_min = 1,
    .words_max = WORDS_UNLIMITED,
    .summary = "Change the policy or its settings while running",
    .details = "`seula scaling` lists the settings. A change outlasts restarts, and overrules\n"
               "seulad's flags until `seula scaling reset`.\n",
    .flags = {json_flags},
    .run = run_set,
};

const struct command scaling_reset_command = {
    .name = "scaling",
    .verb = "reset",
    .summary = "Go back to the settings that seulad was started with",
    .flags = {json_flags},
    .run = run_reset,
};
