/* seula status and seula stream: one request each, whose answer is shown as text or as JSON. */
#include "client/cli/output.h"
#include "client/cli/remote.h"
#include "client/cli/report.h"
#include "client/cli/table.h"
#include "proto/base/must.h"

static void show_streams(struct buffer *out, json_t *answer)
{
    static const char *const keys[] = {"name",        "storage",       "state",
                                       "events",      "bytes",         "publishers",
                                       "subscribers", "subscriptions", NULL};
    const json_t *streams = json_object_get(answer, "streams");
    table_write(out, streams, keys);
    for (size_t i = 0; i < json_array_size(streams); i++) {
        const char *name = NULL;
        const char *problem = NULL;
        if (json_unpack(json_array_get(streams, i), "{s:s, s:s}", "name", &name, "problem",
                        &problem) == 0) {
            buffer_print(out, "\n%s: %s\n", name, problem);
        }
    }
}

static void show_status(struct buffer *out, json_t *answer)
{
    static const char *const keys[] = {"id",      "address", "roles", "state",
                                       "filters", "events",  NULL};
    buffer_append_text(out, "Nodes\n");
    table_write(out, json_object_get(answer, "nodes"), keys);
    buffer_append_text(out, "\nStreams\n");
    show_streams(out, answer);
    buffer_append_text(out, "\nServer\n");
    json_t *facts = json_pack("{s:O*, s:O*}", "version", json_object_get(answer, "version"),
                              "connections", json_object_get(answer, "connections"));
    json_object_update(facts, json_object_get(answer, "limits"));
    table_write_members(out, facts);
    json_decref(facts);
}

static void show_stream(struct buffer *out, json_t *answer)
{
    static const char *const keys[] = {"path", "kinds", NULL};
    table_write_members(out, answer);
    const json_t *attributes = json_object_get(answer, "attributes");
    if (json_array_size(attributes) > 0) {
        buffer_append_u8(out, '\n');
        table_write(out, attributes, keys);
    }
}

static void show_json(struct buffer *out, json_t *answer)
{
    char *text = must_have(json_dumps(answer, JSON_INDENT(2)));
    buffer_print(out, "%s\n", text);
    free(text);
}

/* `show` may be NULL, for an answer that says nothing to a person. */
static int ask_and_show(const struct arguments *arguments, const char *request,
                        void (*show)(struct buffer *out, json_t *answer))
{
    struct error error;
    struct remote remote = {0};
    json_t *answer = NULL;
    enum status status = remote_open(&remote, arguments, &error);
    if (status == STATUS_OK) {
        const char *stream = arguments->words.count > 0 ? arguments->words.items[0] : NULL;
        status = remote_ask(&remote, request, stream, &answer, &error);
    }
    remote_close(&remote);
    if (status == STATUS_OK && show != NULL) {
        struct buffer text = {0};
        (arguments_has(arguments, "json") ? show_json : show)(&text, answer);
        status = output_write(&text, &error);
        buffer_release(&text);
    }
    json_decref(answer);
    return report_outcome(status, &error);
}

static int run_status(const struct arguments *arguments)
{
    return ask_and_show(arguments, "status", show_status);
}

static int run_create(const struct arguments *arguments)
{
    return ask_and_show(arguments, "stream-create", show_stream);
}

static int run_set(const struct arguments *arguments)
{
    if (!arguments_has(arguments, "storage")) {
        struct error error;
        return report_outcome(FAIL(&error, STATUS_INVALID, "stream set needs --storage"), &error);
    }
    return ask_and_show(arguments, "stream-set", show_stream);
}

static int run_info(const struct arguments *arguments)
{
    return ask_and_show(arguments, "stream-info", show_stream);
}

static int run_list(const struct arguments *arguments)
{
    return ask_and_show(arguments, "stream-list", show_streams);
}

static int run_delete(const struct arguments *arguments)
{
    return ask_and_show(arguments, "stream-delete", NULL);
}

static const struct flag json_flags[] = {
    {"json", NULL, "Write the answer as JSON"},
    {0},
};

static const struct flag setting_flags[] = {
    {"storage", "KIND", "disk, or memory, which keeps only recent events and none over a restart"},
    {0},
};

#define ONE_STREAM .words = "STREAM", .words_min = 1, .words_max = 1

const struct command status_command = {
    .name = "status",
    .summary = "Show the nodes, the streams and the limits",
    .flags = {json_flags},
    .run = run_status,
};

const struct command stream_create_command = {
    .name = "stream",
    .verb = "create",
    ONE_STREAM,
    .summary = "Make a stream",
    .details = "pub and sub make one too, with the server's default storage.\n"
               "It is no failure if the stream exists with the same settings.\n",
    .flags = {setting_flags, json_flags},
    .run = run_create,
};

const struct command stream_set_command = {
    .name = "stream",
    .verb = "set",
    ONE_STREAM,
    .summary = "Change a stream's settings",
    .details = "Its storage can change only while it has no events and no clients.\n",
    .flags = {setting_flags, json_flags},
    .run = run_set,
};

const struct command stream_info_command = {
    .name = "stream",
    .verb = "info",
    ONE_STREAM,
    .summary = "Show a stream, and the attributes that its events have",
    .flags = {json_flags},
    .run = run_info,
};

const struct command stream_list_command = {
    .name = "stream",
    .verb = "list",
    .summary = "List the streams",
    .flags = {json_flags},
    .run = run_list,
};

const struct command stream_delete_command = {
    .name = "stream",
    .verb = "delete",
    ONE_STREAM,
    .summary = "Delete a stream and its events, and end its clients",
    .run = run_delete,
};
